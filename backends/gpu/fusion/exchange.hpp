// Hands a stage's results from the invocations that own them to the others, through shared memory. Each cell of a run
// has a plane, with an entry for each run in the tile. So neighbouring invocations use neighbouring banks, a constant
// offset is a constant distance in memory, and a plane that no other invocation reads is left out.
//
//   cells of the tile:  a0 a1 a2 | b0 b1 b2 | c0 c1 c2         for reads of x - 1 and x + 1:  a0 b0 c0 | a2 b2 c2
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "backends/gpu/fusion/padded_tile.hpp"

namespace polykern::gpu {

/// What an invocation holds of a tensor: for each component, a value for each cell of its block.
using Registers = std::vector<std::vector<ir::Value>>;

/// The cells of a run that another invocation may read.
std::uint32_t planes_for(const Link& link, Extent run);

/// An index on one axis of a tile.
struct TileIndex {
  std::optional<std::int64_t> place{};  ///< If it is the same for all invocations.
  ir::Value coordinate{};               ///< Otherwise.
  bool in_tile = false;                 ///< Whether the coordinate is known to be.
};

class Exchange {
 public:
  Exchange(ir::Builder& builder, const PaddedTile& tile) : builder_(builder), tile_(tile) {}

  /// Makes these tensors readable in place of the last. The whole group must come here together.
  void publish(const Links& links, const std::map<ir::TensorId, Registers>& held);
  /// Beyond the tile it gives some other value of the tensors.
  ir::Value load(ir::TensorId tensor, std::size_t component, const std::array<TileIndex, 3>& at);
  /// For another branch, in which nothing has been published yet.
  void restart() { published_.clear(); }

 private:
  struct Layout {
    std::uint32_t slot = 0;
    std::uint32_t first_plane = 0;
    std::vector<std::uint32_t> planes{};  ///< For each cell of a run that has a plane, its number.
    std::uint32_t plane_count = 0;        ///< Of one component.
  };

  Layout store(const Link& link, const Registers& values, std::map<ir::Type, std::uint32_t>& planes_used);
  [[nodiscard]] Extent entries() const;
  [[nodiscard]] ir::Term entry_of(const std::array<TileIndex, 3>& at) const;

  ir::Builder& builder_;
  const PaddedTile& tile_;
  std::map<ir::Type, std::uint32_t> slots_;
  std::map<ir::TensorId, Layout> published_;
};

}  // namespace polykern::gpu
