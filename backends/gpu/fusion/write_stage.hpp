// Writes one stage of a group for an invocation's block, whose results stay in registers. A read of an earlier stage
// is one of those registers if the invocation owns that cell, and otherwise goes through the `Exchange`.
//
//   %2 = add (read t1[%x]), (read t1[(add %x, 1)])      =>      store $0[%lane], %a0;  barrier
//                                                               %b0 = add %a0, %a1
//                                                               %b1 = add %a1, (load $0[(add %lane, 1)])
#pragma once

#include <map>

#include "backends/gpu/fusion/exchange.hpp"
#include "backends/gpu/fusion/split_bits.hpp"

namespace polykern::gpu {

/// What the stages of one branch of a fused kernel share.
struct TileContext {
  ir::Builder& builder;
  const Space& space;
  const PaddedTile& tile;
  Exchange& exchange;
  BitSplitter& splitter;
  bool interior = false;  ///< Whether the whole tile is known to lie within every stage's grid.
  /// A cell beyond its stage's grid holds 0, if another may read it.
  std::map<ir::TensorId, Registers> held{};

  [[nodiscard]] AxisSize size(ir::ScalarId id) const;
  /// What a `grid`, `length` or `scalar` of a stage's placed kernel is in the fused one; none for any other operation.
  [[nodiscard]] ir::Value parameter(std::size_t stage, const ir::Instruction& instruction) const;
};

/// `kernel` is the stage's, placed and legalised, and gives whole values for 8- and 16-bit elements. It puts those of
/// its results that are the program's.
void write_stage(TileContext& context, std::size_t stage, const ir::Kernel& kernel);

}  // namespace polykern::gpu
