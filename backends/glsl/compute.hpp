// A scheduled and legalised kernel as a compute shader in Vulkan's GLSL.
#pragma once

#include "backends/gpu/runtime/compute_shader.hpp"
#include "ir/kernel.hpp"

namespace polykern::glsl {

/// A `gpu::EmitCompute`.
gpu::ComputeShader emit_compute(const ir::Kernel& kernel, const gpu::ComputeOptions& options);

}  // namespace polykern::glsl
