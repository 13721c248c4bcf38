// A scheduled and legalised kernel as a compute shader in Vulkan's GLSL.
#pragma once

#include <string_view>

#include "backends/gpu/runtime/compute_shader.hpp"
#include "ir/kernel.hpp"

namespace polykern::glsl {

/// How a shader that shuffles asks for the built-ins, and the only two statements in which it uses them.
inline constexpr std::string_view kShuffleExtension =
    "#extension GL_KHR_shader_subgroup_basic : require\n#extension GL_KHR_shader_subgroup_shuffle : require\n";
inline constexpr std::string_view kShuffleBody = "return subgroupShuffleXor(shuffled, mask);";
inline constexpr std::string_view kInvocationBody = "return gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;";

/// A `gpu::EmitCompute`.
gpu::ComputeShader emit_compute(const ir::Kernel& kernel, const gpu::ComputeOptions& options);

}  // namespace polykern::glsl
