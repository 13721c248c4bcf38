// How a kernel's cells are shared out on a GPU. Any schedule gives the same results, but for the order of a relaxed
// sum.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace polykern::gpu {

/// x, y, z.
using Extent = std::array<std::uint32_t, 3>;

constexpr std::uint32_t volume(Extent extent) { return extent[0] * extent[1] * extent[2]; }

/// Every number is a power of two, and 1 asks for nothing. What does not apply to a kernel is left out.
struct Schedule {
  Extent threads{1, 1, 1};  ///< The blocks of a tile, each with its own invocation, or `lanes` of them.
  Extent block{1, 1, 1};    ///< The cells that an invocation computes.
  Extent run{1, 1, 1};      ///< How many of those are neighbours. The runs of a tile's blocks are interleaved.
  std::uint32_t depth = 1;  ///< The iterations of a loop whose reads are cached in shared memory at a time.
  std::uint32_t lanes = 1;  ///< The invocations that share a cell's reductions.
  /// If not 0, lanes are neighbours in their group, and each takes this many iterations in a row. If 0, cells are.
  std::uint32_t stretch = 0;
  std::uint32_t parts = 1;   ///< The groups that share a cell's reductions, through scratch (split-K).
  std::uint32_t unroll = 1;  ///< The iterations of an innermost loop that are written out together.
  bool share = false;        ///< Loops that a row of cells would run alike run once, and the rest is scheduled afresh.
  bool product = false;      ///< A contraction is first rewritten as a matrix product, to which the rest applies.
  bool transpose = false;    ///< Caches the reads that run along y in memory.
  bool interior = false;     ///< Blocks that meet no border get code without the tests.

  // These are only for a kernel that changes its inputs.
  Extent rounds{1, 1, 1};  ///< The tiles that a group computes, one after the other.
  bool privatize = false;  ///< The elements that it changes are held in variables or shared memory, where they can be.
  bool split = false;      ///< The loops before the first change get a launch of their own, which takes this schedule.

  [[nodiscard]] Extent tile() const { return {threads[0] * block[0], threads[1] * block[1], threads[2] * block[2]}; }
  [[nodiscard]] std::uint32_t invocations() const { return volume(threads) * lanes; }
  bool operator==(const Schedule&) const = default;
};

/// The parts of a schedule that run each cell exactly once, in one invocation, as a kernel with atomics needs.
inline Schedule for_changes(const Schedule& all) {
  return {.threads = all.threads,
          .block = all.block,
          .run = all.run,
          .unroll = all.unroll,
          .interior = all.interior,
          .rounds = all.rounds,
          .privatize = all.privatize};
}

/// What a device offers.
struct DeviceModel {
  std::uint32_t invocations = 128;        ///< The most in a group.
  std::uint32_t shared_bytes = 16 << 10;  ///< Of a group.
  std::uint32_t cores = 16;               ///< The multiprocessors, each of which runs several groups at once.
  bool wide_accesses = true;              ///< Whether one buffer can be seen both as numbers and as vectors.
  /// The invocations in a row that can shuffle values among them, in a group whose size is a multiple of it. It is a
  /// power of two, and 1 for a device that cannot.
  std::uint32_t subgroup_size = 1;
};

/// As in "threads:16x16 block:8x8 run:4x4 depth:8 interior". What has its default value is left out.
std::string to_text(const Schedule& schedule);
/// A `+` may stand for a space. Throws `std::invalid_argument`.
Schedule parse_schedule(std::string_view text);

}  // namespace polykern::gpu
