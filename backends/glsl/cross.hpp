// The emitters' GLSL in other shading languages, by way of SPIR-V and SPIRV-Cross.
#pragma once

#include <string>

#include "backends/glsl/spirv.hpp"

namespace polykern::glsl {

/// The uniform array that the push constants become.
inline constexpr const char* kPushedUniform = "constants.pushed";

/// `version` is 300, 310 or 320. Only the last has `precise` and `fma`. Throws a `gpu::refusal`.
std::string to_essl(const std::string& source, Stage stage, unsigned version);

/// A compute shader without push constants. Each binding becomes the buffer index or the register of that number.
std::string to_msl(const std::string& source);
std::string to_hlsl(const std::string& source);

}  // namespace polykern::glsl
