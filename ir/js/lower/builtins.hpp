// `Math`, `Number`, `Atomics`, the array constructors and the other names that JavaScript itself gives a kernel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/js/lower/context.hpp"

namespace polykern::ir::js {

/// Whether a name is a global one of these.
bool is_builtin_name(std::string_view name);

/// The value of a global name, or of a full name such as "Math.PI". Throws `Problem` if there is none.
JsValue builtin_value(LoweringContext& context, const std::string& name);

/// Calls a built-in function or constructor. Throws `Problem` if it is none, or the arguments do not suit it.
JsValue call_builtin(LoweringContext& context, const std::string& name, std::vector<JsValue> arguments);

}  // namespace polykern::ir::js
