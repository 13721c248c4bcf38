// A tensor's type, as the IR and the backends know it.
#pragma once

#include <polykern/shape.hpp>

#include "ir/type.hpp"

namespace polykern::core {

/// Only the library knows booleans. To all below it, they are bytes that hold 0 or 1.
constexpr DType stored(DType dtype) { return dtype == DType::boolean ? DType::u8 : dtype; }

constexpr ir::Element element_of(DType dtype) { return static_cast<ir::Element>(stored(dtype)); }

}  // namespace polykern::core
