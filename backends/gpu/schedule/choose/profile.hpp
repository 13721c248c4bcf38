// What `choose` needs to know of a kernel: how much it computes, and how it reads. Speed rests on these estimates, but
// no result does.
#pragma once

#include <array>
#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// The counted loop that does the most work.
struct LoopProfile {
  double iterations = 0;  ///< 0 if there is no such loop.
  bool iterations_known = false;
  double work = 0;        ///< The instructions that a cell runs in it.
  double pair_work = 0;   ///< The instructions of an iteration that depend on both x and y, which no tile saves.
  double index_work = 0;  ///< Those that do not, but for the reads.
  std::uint32_t variables = 0;
  std::array<std::uint32_t, 2> cacheable{};  ///< The reads that follow only x, and only y.
  std::array<std::uint32_t, 2> downward{};   ///< Those of them that run along the loop, and are transposed in a tile.
  std::uint32_t element_bytes = 4;           ///< Of the widest of those.
  bool caches_wide = true;                   ///< Whether all of those can be fetched four at a time.
  bool spreadable = false;                   ///< Whether several invocations may share its iterations.
  std::uint32_t join_bytes = 0;  ///< The partial results of a cell that they would join, in all the kernel's loops.
  bool splittable = false;       ///< Whether several groups may.
  /// If not 0, each cell reads along a row of its own, and this many iterations make a wide read.
  std::uint32_t row_width = 0;
  bool streams = false;  ///< Some read differs between all cells, so that memory sets the pace.
};

struct KernelProfile {
  std::array<double, 3> grid{};
  std::uint32_t first_axis = 0;  ///< The first with more than one cell.
  double work = 0;               ///< Instructions that a cell runs.
  double length = 0;             ///< Instructions as written, with the costly ones counted as what they expand to.
  double innermost = 0;          ///< Instructions in an iteration of the longest innermost loop; 0 without loops.
  std::uint32_t transposed = 0;  ///< The reads that run along y in memory.
  bool has_arrays = false;
  bool diverges = false;        ///< Neighbouring cells may take different iterations of some loop.
  bool reads_in_loops = false;  ///< And not the same element in all of those cells.
  bool has_borders = false;
  std::array<bool, 3> shares{};  ///< Whether neighbours along each axis read some of the same elements.
  std::uint32_t width = 1;       ///< The neighbours along x whose accesses can be wide.
  bool wide_results = false;     ///< Rows of the output start aligned.
  bool vector_cells = false;     ///< Some read takes one of several elements that a cell has side by side.
  LoopProfile loop{};

  [[nodiscard]] double cells() const { return grid[0] * grid[1] * grid[2]; }
};

/// About how many of a GPU's instructions it becomes.
double cost_of(const ir::Instruction& instruction);

KernelProfile profile_of(const ir::Kernel& kernel);

}  // namespace polykern::gpu
