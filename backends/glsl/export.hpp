// An exported shader, with the comment that tells how to bind and launch it.
#pragma once

#include <string>
#include <string_view>

#include "backends/gpu/runtime/compute_plan.hpp"

namespace polykern::glsl {

/// Comment lines for a `gpu::portable_plan`.
std::string instructions_for(const ir::Kernel& kernel, const gpu::ComputePlan& plan);

/// As in "f32[3][n]", where n is a size that may vary.
std::string describe_input(const ir::Kernel& kernel, std::uint32_t input);
std::string describe_output(const ir::Kernel& kernel, std::uint32_t output);

/// Puts the comment first, but after a `#version`, which ESSL wants on the first line.
std::string with_comment(std::string code, std::string_view comment);

}  // namespace polykern::glsl
