// GLSL to SPIR-V, through shaderc.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace polykern::glsl {

enum class Stage : std::uint8_t { compute, fragment };

/// For Vulkan 1.1. Throws a `gpu::refusal` with the compiler's message.
std::vector<std::uint32_t> compile_to_spirv(const std::string& source, Stage stage);

}  // namespace polykern::glsl
