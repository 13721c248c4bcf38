// Which cells an invocation owns in every stage of a group. Blocks and runs lie as in `Tiling`, but the tile has a
// halo: its cells there are computed by the neighbouring tiles too, and only the inner ones are stored.
//
//   |  halo  |        inner        |  halo  |
//                         |  halo  |        inner        |  halo  |
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "backends/gpu/fusion/space.hpp"
#include "ir/term.hpp"

namespace polykern::gpu {

struct TileChoice {
  /// Only `threads`, `block`, `run` and `interior` count. They may be any numbers that leave inner cells, but for the
  /// threads on the spanned axis, which are a power of two. A block is made of whole runs.
  Schedule shape{};
  /// An invocation computes the neighbours that it needs again, in place of reading them from shared memory. So each
  /// block has a halo of its own, and the tile has none. It takes blocks of one run, constant offsets and no spanned
  /// axis.
  bool recompute = false;
};

/// Where a tile's inner cells lie. Along x they are whole runs, so that accesses stay aligned.
struct Padding {
  Extent before{};
  Extent inner{};

  /// Nothing, if the halo leaves no inner cells.
  static std::optional<Padding> of(const TileChoice& choice, Reach halo);
};

/// The cells of a block that has a halo of its own.
double cells_with(const Reach& halo, Extent block);

/// The cells of a block, each by its number on every axis, with x running fastest.
std::vector<Extent> cells_of(Extent block);
std::size_t place_among(Extent block, Extent cell);

/// The i32 size of an axis, and what is known of it.
struct AxisSize {
  ir::Value value{};
  ir::Bounds bounds{};
};

/// Make it at the top of a scheduled kernel's body. A place is a distance from the invocation's first cell on an axis.
class PaddedTile {
 public:
  PaddedTile(ir::Builder& builder, const Space& space, const TileChoice& choice);

  [[nodiscard]] const Schedule& shape() const { return shape_; }
  [[nodiscard]] bool recomputes() const { return recompute_; }
  /// The u32 number of the invocation's block on an axis.
  [[nodiscard]] ir::Term thread(std::uint32_t axis) const { return thread_[axis]; }
  /// The i32 coordinate of the first cell of the halo.
  [[nodiscard]] ir::Term origin(std::uint32_t axis) const { return origin_[axis]; }

  /// The cells of a stage that an invocation computes.
  [[nodiscard]] Extent block(std::size_t stage) const { return blocks_[stage].size; }
  /// The place of one of them, and the reverse.
  [[nodiscard]] std::int64_t place(std::size_t stage, std::uint32_t axis, std::uint32_t nth) const;
  [[nodiscard]] std::optional<std::uint32_t> own_cell(std::size_t stage, std::uint32_t axis, std::int64_t place) const;
  /// For a block without a halo of its own.
  [[nodiscard]] std::int64_t place(std::uint32_t axis, std::uint32_t nth) const;

  /// It may lie beyond the grid.
  [[nodiscard]] ir::Term coordinate(std::uint32_t axis, std::int64_t place) const;
  /// The same if it is within the size, and otherwise a coordinate that is.
  [[nodiscard]] ir::Term clamped(std::uint32_t axis, std::int64_t place, AxisSize size) const;
  /// Neighbours that a wide access can move get the same value.
  [[nodiscard]] ir::Term is_within(std::uint32_t axis, std::int64_t place, AxisSize size) const;
  [[nodiscard]] ir::Term is_inner(std::uint32_t axis, std::int64_t place) const;

 private:
  struct Block {
    Extent size{};
    std::array<std::int64_t, 3> first{};
  };

  /// The first of the neighbours that are within the size, or beyond it, together with this one, and their number.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> granule(std::uint32_t axis, std::int64_t place,
                                                              ir::Bounds size) const;

  ir::Builder& builder_;
  Schedule shape_;
  bool recompute_;
  Padding padding_;
  std::vector<Block> blocks_;  ///< Of each stage.
  std::array<ir::Term, 3> thread_{};
  std::array<ir::Term, 3> origin_{};
  std::array<ir::Term, 3> start_{};
  std::array<ir::Bounds, 3> starts_{};  ///< Of all invocations in all groups.
};

/// The greatest multiple of `step` up to a number, which may be negative.
constexpr std::int64_t round_down(std::int64_t number, std::int64_t step) {
  return number - (number % step + step) % step;
}

}  // namespace polykern::gpu
