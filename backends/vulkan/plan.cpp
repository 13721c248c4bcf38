#include "backends/vulkan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/features.hpp"

namespace polykern::vulkan {
namespace {

using Sizes = std::array<std::uint32_t, 3>;

void require(bool condition, const std::string& reason) {
  if (!condition) throw backend::Error(POLYKERN_UNSUPPORTED, reason);
}

void require_at_most(std::uint64_t needed, std::uint64_t limit, std::string_view what) {
  require(needed <= limit, fmt::format("the kernel needs {} {}, and the device allows {}", needed, what, limit));
}

void require_features(const ir::Kernel& kernel, const Limits& limits, const glsl::Behaviour& behaviour) {
  const ir::Features features = features_of(kernel);
  require(!features.f64 || limits.f64 != 0, "the kernel needs f64, which the device lacks");
  require(!features.i64 || limits.i64 != 0, "the kernel needs i64, which the device lacks");
  require_at_most(features.local_bytes, limits.local_bytes, "bytes of local arrays");
  if (behaviour.fused_fma) return;
  ir::walk(kernel.body, [](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::fma)
      require(false, "the kernel needs an f64 fma that rounds once, which the driver lacks");
  });
}

/// Rows of 32 cells read whole cache lines, and several rows share their neighbours. A small grid gets small groups, so
/// that it still spreads over the chip.
Sizes choose_group(const std::array<ir::Bounds, 3>& grid, const Limits& limits) {
  constexpr double kGroupsToFillChip = 1024;
  double cells = 1;
  for (const ir::Bounds axis : grid) cells *= static_cast<double>(axis.high);
  const auto wanted = static_cast<std::uint64_t>(std::clamp(cells / kGroupsToFillChip, 32.0, 256.0));
  auto room = static_cast<std::uint32_t>(std::bit_floor(std::min(wanted, limits.group_size)));

  Sizes group{1, 1, 1};
  const auto grow = [&](std::size_t axis, std::uint32_t most) {
    for (; room > 1 && group[axis] < most && std::cmp_less(group[axis], grid[axis].high); room /= 2) group[axis] *= 2;
  };
  grow(0, 32);
  grow(1, 8);
  grow(0, 256);
  grow(1, 256);
  grow(2, 64);  // Vulkan promises no more on z.
  return group;
}

glsl::ComputeOptions options_for(const ir::Kernel& kernel, const Limits& limits) {
  glsl::ComputeOptions options{.group = choose_group(kernel.grid, limits),
                               .push_words = static_cast<std::uint32_t>(limits.push_constant_bytes / 4)};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    options.split[axis] =
        static_cast<std::uint64_t>(kernel.grid[axis].high) > limits.groups_per_axis * options.group[axis];
  }
  const bool has_doubles = features_of(kernel).f64;
  for (const int width : limits.preserving_widths) {
    if (width == 32 || has_doubles) options.preserving_widths.push_back(width);
  }
  return options;
}

}  // namespace

Plan make_plan(const ir::Kernel& kernel, const Limits& limits, const glsl::Behaviour& behaviour) {
  const auto [legal, added_scalars] = legalize_for(kernel, behaviour);
  require_features(legal, limits, behaviour);

  const glsl::ComputeOptions options = options_for(legal, limits);
  Plan plan{.shader = emit_compute(legal, options),
            .cells_per_group = options.group,
            .scalars = kernel.scalars.size(),
            .added_scalars = added_scalars,
            .outputs = kernel.outputs.size()};
  require_at_most(plan.bindings(), limits.bindings, "storage buffers");
  return plan;
}

}  // namespace polykern::vulkan
