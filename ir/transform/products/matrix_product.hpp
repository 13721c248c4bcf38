// Rewrites a contraction, such as a convolution layer, as the matrix product that it is. A scheduler then needs to know
// only of products.
#pragma once

#include <optional>
#include <string>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// For a simplified cell kernel. The result has one loop, whose operands follow either x or y, and a fixed grid of
/// another shape, in which each cell keeps its place in the outputs. Nothing, if the kernel is no contraction or is a
/// plain product already.
std::optional<Kernel> as_matrix_product(const Kernel& kernel);

/// For the log: "8 products of 64 rows and 3136 columns".
std::string describe_product(const Kernel& product);

}  // namespace polykern::ir
