// GLSL to SPIR-V, through shaderc.
#pragma once

#include <cstdint>
#include <string>

namespace polykern::glsl {

enum class Stage : std::uint8_t { compute, fragment };

/// The bytes of a module for Vulkan 1.1. Throws a `gpu::refusal` with the compiler's message.
std::string compile_to_spirv(const std::string& source, Stage stage);

}  // namespace polykern::glsl
