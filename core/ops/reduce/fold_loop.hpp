// A reduction as the plain loop that a user would write, so that a pipeline fuses it as it would the user's.
#pragma once

#include <optional>

#include "core/ops/reduce/fold_rule.hpp"
#include "core/ops/reduce/reduced_shape.hpp"

namespace polykern::core::ops {

/// Whether a pipeline is being recorded, whose backend can share out such a loop and do as well as the levels would.
bool suits_loop(Fold fold, const Tensor& tensor, const ReducedShape& shape);

/// The fold, over the `divisor` if there is one.
Tensor fold_in_loop(Fold fold, const Tensor& tensor, const ReducedShape& shape, std::optional<double> divisor);

/// For offsets whose own mean is nearly 0: the sum of their squared distances from that mean, over the divisor.
Tensor spread_in_loop(const Tensor& offsets, const ReducedShape& shape, double divisor);

}  // namespace polykern::core::ops
