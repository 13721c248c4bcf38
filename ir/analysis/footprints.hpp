// Bounds inference: which box of an input a box of cells needs.
//
//   read in0[(add %y, -1), %x];  read in0[(add %y, 1), %x]       y - 1 to y + 1, and x
//   for %k = 0, %n { read in1[(mul %y, 2), %k] }                 2 y, and the whole axis
//   read in2[(read in3[%x])]                                     unknown
#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// The indices at which a cell may read one axis of an input.
struct AxisFootprint {
  enum class Kind : std::uint8_t {
    affine,   ///< They lie within `scale * cell + offset`. They may be out of range.
    whole,    ///< They may be any, but are the same for all cells.
    unknown,  ///< They may be any.
  };

  Kind kind = Kind::affine;
  std::uint32_t axis = 0;  ///< Of the cell. It is 0 if `scale` is.
  std::int64_t scale = 0;
  Bounds offset{};

  /// Whether they lie at a bounded distance from the cell's own coordinate on this axis.
  [[nodiscard]] bool follows(std::uint32_t cell_axis) const {
    return kind == Kind::affine && scale == 1 && axis == cell_axis;
  }
  /// Whether the index is that coordinate.
  [[nodiscard]] bool is_own(std::uint32_t cell_axis) const { return follows(cell_axis) && offset == Bounds{}; }
  /// The indices that the cells from `cells.low` to `cells.high` on `axis` need, of those below `length`. `low` is
  /// above `high` if there are none.
  [[nodiscard]] Bounds needed(Bounds cells, std::int64_t length) const;

  bool operator==(const AxisFootprint&) const = default;
};

struct Footprint {
  std::vector<AxisFootprint> axes{};  ///< Outermost first.
  std::size_t reads = 0;              ///< The instructions that read the input. With none, the axes mean nothing.
  double elements = 0;                ///< About how many reads a cell makes.

  /// Whether a cell reads only at its own place on the first `rank` axes, of which the last is x.
  [[nodiscard]] bool is_own_cell(std::size_t rank) const;
};

/// One for each input of a structured cell kernel.
std::vector<Footprint> footprints(const Kernel& kernel);

}  // namespace polykern::ir
