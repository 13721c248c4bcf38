// What a device can do, and the options that lower it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::vulkan {

/// Each of the plain numbers is also an option of that name, which can only lower it. A flag is 1 or 0.
struct Limits {
  std::uint64_t buffer_bytes = 0;
  std::uint64_t bindings = 0;
  std::uint64_t push_constant_bytes = 0;
  std::uint64_t groups_per_axis = 0;
  std::uint64_t group_size = 0;
  std::uint64_t shared_bytes = 0;  ///< Of a group.
  std::uint64_t cores = 0;         ///< The multiprocessors; a guess, where the driver does not say.
  std::uint64_t memory_bytes = 0;
  /// Of a cell's arrays. A driver reserves this much for every thread that the chip can hold.
  std::uint64_t local_bytes = 32 << 10;
  std::uint64_t staging_bytes = 2 << 20;  ///< Of one chunk of a transfer.
  std::uint64_t submission_ms = 0;
  std::uint64_t i64 = 0;
  std::uint64_t f64 = 0;
  std::uint64_t float_atomics = 0;  ///< It adds to an f32 in one step.
  std::uint64_t f64_atomics = 0;
  std::uint64_t narrow_storage = 0;  ///< It reads and writes 8 or 16 bits of a buffer by themselves.
  std::uint64_t subgroups = 0;       ///< It has shuffles, and can promise full subgroups of `subgroup_size`.

  polykern_device_kind kind = POLYKERN_INTEGRATED_GPU;
  std::uint32_t subgroup_size = 1;        ///< 1 without `subgroups`.
  std::array<std::uint32_t, 3> groups{};  ///< On each axis, before `groups_per_axis` lowers them.
  /// The float widths for which the driver can promise to keep NaN, the infinities and the sign of zero.
  std::vector<int> preserving_widths{};

  [[nodiscard]] gpu::Pace pace() const { return gpu::Pace::of(kind, cores, submission_ms); }
};

/// Throws for an option that is unknown, not a whole number, or too low to work with.
Limits lowered(Limits limits, const backend::Properties& options);

backend::Properties describe(Limits limits);

}  // namespace polykern::vulkan
