// For the operations that work on a part of a tensor.
#pragma once

#include <polykern/operations/views.hpp>

#include <string_view>
#include <vector>

#include "core/memory/layout.hpp"

namespace polykern::core::ops {

bool broadcasts_to(const Shape& shape, const Shape& wanted);

/// The part of a shape that slices select. Throws `InvalidError`.
Layout sliced(std::string_view operation, const Shape& shape, const std::vector<Slice>& slices);

}  // namespace polykern::core::ops
