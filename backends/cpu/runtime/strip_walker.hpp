// One thread's way through strips, in the order that `StripPlan` describes.
#pragma once

#include <array>
#include <vector>

#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/strip_launch.hpp"
#include "backends/cpu/runtime/tile_walker.hpp"

namespace polykern::cpu {

/// The launch must outlive it.
class StripWalker {
 public:
  explicit StripWalker(const StripLaunch& launch);

  /// Stores these strips' part of the program's outputs.
  void run(IndexRange strips);

 private:
  /// The cells along x, y and z.
  using Box = std::array<IndexRange, 3>;

  /// Where a stage has got to.
  struct Progress {
    TileWalker tiles;
    Box box{};         ///< What it computes, or last computed.
    Box owned{};       ///< What this thread is to store of its outputs.
    PerAxis origin{};  ///< As its readers take it.
  };

  /// Starts each stage at the position, but on these ranges of the last cut.
  void start(IndexRange ranges);
  void advance(std::size_t stage, std::int64_t range);
  /// Computes a box whose first cell lies at `box - origin` in the stage's windows.
  void compute(std::size_t stage, const Box& box, const PerAxis& origin);
  void copy_out(std::size_t stage, const Box& box, const PerAxis& origin);

  const StripLaunch& launch_;
  Memory own_;
  std::byte* memory_;
  ReadAhead ahead_;
  std::vector<std::int64_t> position_;  ///< The range of each cut.
  std::vector<Progress> progress_;
};

}  // namespace polykern::cpu
