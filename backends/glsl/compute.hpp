// A scheduled and legalised kernel as a compute shader in Vulkan's GLSL.
#pragma once

#include <string_view>

#include "backends/gpu/runtime/compute_shader.hpp"
#include "ir/kernel.hpp"

namespace polykern::glsl {

/// How a shader that shuffles asks for the built-in, and the one place where it calls it.
inline constexpr std::string_view kShuffleExtension = "#extension GL_KHR_shader_subgroup_shuffle : require\n";
inline constexpr std::string_view kShuffleBody = "return subgroupShuffleXor(shuffled, mask);";

/// A `gpu::EmitCompute`.
gpu::ComputeShader emit_compute(const ir::Kernel& kernel, const gpu::ComputeOptions& options);

}  // namespace polykern::glsl
