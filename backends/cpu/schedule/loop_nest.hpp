// The loops that run one kernel over a rectangle of its cells.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "backends/cpu/schedule/instruction_set.hpp"
#include "backends/cpu/schedule/lanes/interior.hpp"
#include "backends/cpu/schedule/lanes/lanes.hpp"
#include "backends/cpu/schedule/lanes/windows.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

/// While a stack of rows runs a long loop, the next stack's outputs and rows of an input are brought into the cache.
/// Their stretches are too short for the processor to notice in time.
struct Prefetch {
  std::uint32_t input = 0;
  std::int64_t stride = 0;         ///< From one of its rows to the next, in elements; 0 if no input is read in place.
  std::int32_t rows_per_step = 0;  ///< Of the input, so that a tile's steps share the stack; 0 for no prefetching.
};

/// A row is covered in steps. A wide step runs several whole vectors of cells at once, with no mask, as the interior.
/// A narrow step runs one vector, or what is left of one, and assumes nothing.
struct LoopNest {
  ir::Kernel kernel{};                    ///< With its rows stacked and its reads flattened.
  std::optional<RowInterior> interior{};  ///< If there is one, wide steps run it, and keep to its stretch.
  unsigned vectors = 0;                   ///< In a wide step; 0 if there are none.
  std::int32_t step = 0;                  ///< The cells along x in the widest step.
  std::int32_t rows = 1;                  ///< That a step runs at once.
  bool ragged = true;                     ///< Whether a rectangle may hold less than a whole number of steps.
  bool has_borders = false;               ///< Whether even whole steps may have to be narrow ones.
  bool interchanged = false;              ///< Whether it goes down all the rows with one step before it takes the next.
  bool single_step = false;               ///< Whether the whole grid is one narrow step, which then needs no loops.
  bool borrows = false;                   ///< Whether inputs may lack padding, and outputs alignment.
  /// Whether a narrow step always has a whole vector. A row's last one then moves back, and writes some cells again.
  bool whole_vectors = false;
  /// If given, each step is one cell, which is scalar code but for these loops.
  std::optional<LaneLoops> lane_loops{};
  Prefetch prefetch{};
  /// The lines that a wide step reads ahead, or each iteration of its leading loop if it has one. See
  /// `ReadAheadLayout`.
  double lines_ahead = 0;
  /// The cells that its outputs have room for along each axis, where that is not what the grid has; otherwise 0.
  std::array<std::int64_t, 3> pitches{};
  /// With this many cells, the outputs are too large for the cache to be of use, and bypass it.
  double streamed_cells = std::numeric_limits<double>::infinity();
  ir::Bounds streams{};  ///< 1 for a launch that does.

  /// Whether a launch with rows of this width, and so many cells, bypasses the cache.
  [[nodiscard]] bool streams_for(std::int64_t width, double cells) const;
  [[nodiscard]] bool is_interleaved() const { return !kernel.outputs.empty() && kernel.outputs.front().interleaved; }
  /// The outputs that are written: stacking adds one that is not.
  [[nodiscard]] std::size_t own_outputs() const { return kernel.outputs.size() - (rows > 1 ? 1 : 0); }
};

/// What a plan asks of a loop nest.
struct LoopNestOptions {
  std::optional<unsigned> vectors{};  ///< At most; by default, as many as pay.
  std::int32_t rows = 1;
  std::int32_t lag = 0;  ///< As `unroll_and_jam` takes it.
  bool interchanged = false;
  bool cell_by_cell = false;  ///< Whether the lanes are for a cell's loops, and not for cells.
  bool ragged = false;        ///< Even if the step divides the grid.
  Prefetch prefetch{};
  bool may_repeat_cells = false;  ///< Even those to the left of its rectangle.
  bool may_drop_loops = false;    ///< Whether it may be a `single_step`.
  bool may_stream = false;
  bool inlines = true;  ///< Whether `Math` functions may become formulas.
  double pace = 0;      ///< The lines to read ahead for each cycle of `cycles_of`.
  Windows windows{};
  Footprints footprints = Footprints::lost;
};

LoopNest make_loop_nest(const ir::Kernel& written, const InstructionSet& isa, const LoopNestOptions& options);

}  // namespace polykern::cpu
