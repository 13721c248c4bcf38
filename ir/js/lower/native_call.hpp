// A call of a function in GLSL, by the convention that syntax/native.hpp describes.
#pragma once

#include <span>

#include "ir/js/lower/variable.hpp"

namespace polykern::ir::js {

/// Throws `Problem` if the arguments do not have the parameters' shapes.
Term call_native(Workshop& shop, const External& function, std::span<const Term> arguments);

}  // namespace polykern::ir::js
