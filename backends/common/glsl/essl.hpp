// The emitters' GLSL as OpenGL ES takes it, by way of SPIR-V and SPIRV-Cross.
#pragma once

#include <string>

#include "backends/common/glsl/spirv.hpp"

namespace polykern::glsl {

/// The uniform array that the push constants become.
inline constexpr const char* kPushedUniform = "constants.pushed";

/// `version` is 300, 310 or 320. Only the last has `precise` and `fma`. Throws `Unsupported`.
std::string to_essl(const std::string& source, Stage stage, unsigned version);

}  // namespace polykern::glsl
