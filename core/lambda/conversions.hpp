// C++'s conversions in the IR, and those that have to wait until a whole kernel has been traced.
#pragma once

#include "ir/builder.hpp"

namespace polykern::core {

ir::Value converted(ir::Builder& builder, ir::Type type, ir::Value value);

/// Converts each value that is stored to the type that its slot has in the end. If the kernel has no `Double`, every
/// f64 in it comes from a `double` of the host's, and becomes an f32 unless it is one of the `needed_doubles`.
ir::Kernel resolve_types(const ir::Kernel& traced, bool has_doubles);

}  // namespace polykern::core
