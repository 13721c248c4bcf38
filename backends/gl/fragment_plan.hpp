// From a cell kernel to the draws that compute it: which results go to which render target, and in which pass.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/gl/limits.hpp"
#include "backends/glsl/fragment.hpp"
#include "backends/gpu/quirks/quirks.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::gl {

/// A render target: one plane of one of the call's outputs.
struct Plane {
  std::uint32_t output = 0;
  std::uint32_t index = 0;
};

struct RenderPass {
  ir::Kernel kernel{};  ///< Without the work that only other passes need.
  std::vector<Plane> planes{};
  glsl::FragmentOptions options{};  ///< With the runs of inputs that were uploaded. A launch may bring others.
  gpu::Workload workload{};
};

struct FragmentPlan {
  std::vector<RenderPass> passes{};
  std::vector<std::uint32_t> output_runs{};  ///< A run holds the results of one fragment.
  std::vector<std::uint64_t> added_scalars{};
};

/// Throws, with the reason, if the device cannot run the kernel.
FragmentPlan plan_fragments(const ir::Kernel& kernel, const Limits& limits, gpu::Quirks quirks);

}  // namespace polykern::gl
