// The conversions that have to wait until a whole kernel has been traced.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::core {

/// Converts each value that is stored to the type that its slot has in the end. If the kernel has no `Double`, every
/// f64 in it comes from a `double` of the host's, and becomes an f32 unless it carries the digits of an integer.
ir::Kernel resolve_types(const ir::Kernel& traced, bool has_doubles);

}  // namespace polykern::core
