// Bounds inference for a group of stages: which cells of each stage a range of the last stage's cells needs.
//
//   h[y][x] = a[y][x - 1] + a[y][x + 1]       for the rows from b up to e of r:   b - 1 up to e + 1, keeping 2 rows
//   r[y][x] = h[y - 1][x] + h[y + 1][x]                                           b up to e
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/analysis/footprints.hpp"
#include "ir/program/program.hpp"

namespace polykern::cpu {

/// What is known of how a stage reads, and of how its routines must be called.
struct StageFacts {
  std::vector<ir::Footprint> footprints{};
  double cycles = 0;                             ///< For one cell.
  std::array<std::int64_t, 3> granule{1, 1, 1};  ///< A range of cells starts and ends at a multiple of it.
  std::uint32_t merges = 0;                      ///< So many of its first axes cannot be cut.
  /// If not 0, its rows are best cut into multiples of this, and it comes to no harm by computing cells that are not
  /// wanted from numbers that are stale.
  std::int64_t step = 0;
};

/// The cells that a stage computes on one of its axes, for a range of the last stage's.
struct Span {
  std::uint32_t axis = 0;
  std::int64_t scale = 1;
  std::int64_t low = 0;
  std::int64_t high = 0;
  /// If ranges follow each other, how many of the cells that it computed for earlier ones are still to be read.
  std::int64_t history = 0;

  /// They may lie beyond the stage's grid.
  [[nodiscard]] std::int64_t begin(std::int64_t first) const { return (first * scale) + low; }
  [[nodiscard]] std::int64_t end(std::int64_t last) const { return (last * scale) + high; }
  [[nodiscard]] std::int64_t halo() const { return high - low; }
};

/// A way through a group, a range of one axis at a time.
struct Cut {
  std::vector<Span> spans{};  ///< By stage.
  std::int64_t tile = 1;      ///< The length of a range of the last stage's cells.
  /// Whether a stage goes on from where it stopped. Otherwise it computes its halo anew for each range.
  bool slides = false;

  /// The most cells that a stage computes for one range.
  [[nodiscard]] std::int64_t computed(std::size_t stage) const {
    return (tile * spans[stage].scale) + (slides ? 0 : spans[stage].halo());
  }
  /// The most of them that it holds at once.
  [[nodiscard]] std::int64_t held(std::size_t stage) const {
    return computed(stage) + (slides ? spans[stage].history : 0);
  }
};

/// The box of one of the program's inputs that a strip needs and the strip before did not.
struct StripInput {
  /// The indices from `first + step * range` on, for a range of this cut.
  struct Axis {
    std::optional<std::size_t> cut{};
    std::int64_t first = 0;
    std::int64_t step = 0;
    std::int64_t count = ir::kMaxAxis;
  };

  std::size_t stage = 0;  ///< The first that reads it.
  std::size_t input = 0;
  std::vector<Axis> axes{};  ///< Outermost first.
};

/// Those that move with the last cut.
std::vector<StripInput> strip_inputs(const ir::Program& program, const std::vector<StageFacts>& facts,
                                     const std::vector<Cut>& cuts);

/// Whether the program gives out any of the stage's outputs. Each range then has a part of them to store.
bool gives_output(const ir::Uses& uses, const ir::Stage& stage);

/// Whether no stage reads any of them, as with the last stage and its siblings. It then needs no windows.
bool is_sink(const ir::Uses& uses, const ir::Stage& stage);

/// Along an axis of the last stage. Nothing, if a range of it needs an unknown part of some stage, or all or none.
std::optional<Cut> cut_along(const ir::Program& program, const std::vector<StageFacts>& facts, std::uint32_t axis);

}  // namespace polykern::cpu
