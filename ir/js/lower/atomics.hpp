// JavaScript's `Atomics`, on the arguments that the `writable` setting names.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/js/lower/context.hpp"

namespace polykern::ir::js {

/// The full names, such as "Atomics.add".
std::vector<std::string_view> atomics_names();

/// Calls one of them. Throws `Problem` if the arguments do not suit it.
JsValue call_atomics(LoweringContext& context, const std::string& name, std::span<const JsValue> arguments);

}  // namespace polykern::ir::js
