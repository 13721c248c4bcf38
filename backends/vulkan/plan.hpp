// From a cell kernel to a shader for one device: what to decline, how to group cells, and which passes to run.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/common/glsl/behaviour.hpp"
#include "backends/common/glsl/compute.hpp"
#include "backends/vulkan/limits.hpp"
#include "ir/kernel.hpp"

namespace polykern::vulkan {

struct Plan {
  glsl::ComputeShader shader{};
  std::array<std::uint32_t, 3> cells_per_group{};
  std::size_t scalars = 0;  ///< The launch's. `added_scalars` follow them.
  std::vector<std::uint64_t> added_scalars{};
  std::size_t outputs = 0;

  [[nodiscard]] std::size_t bindings() const {
    return shader.inputs.size() + outputs + (shader.has_control_buffer() ? 1 : 0);
  }
};

/// Throws, with the reason, if the device cannot run the kernel.
Plan make_plan(const ir::Kernel& kernel, const Limits& limits, const glsl::Behaviour& behaviour);

}  // namespace polykern::vulkan
