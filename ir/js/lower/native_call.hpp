// A call of a function in GLSL, by the convention that syntax/native.hpp describes.
#pragma once

#include <span>

#include "ir/js/lower/context.hpp"

namespace polykern::ir::js {

/// Throws `Problem` if the arguments do not have the parameters' shapes.
JsValue call_native(LoweringContext& context, const External& function, std::span<const JsValue> arguments);

}  // namespace polykern::ir::js
