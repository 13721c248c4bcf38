// Gives a kernel the base of a view in place of the view, so that no later pass or plugin meets one.
//
//   in0 is base[2:, ::-1], transposed:      read in0[%y][%x]      =>      read in0[2 + %x][last - %y]
//
// An index that may lie outside the view is tested against the view's length, since the base has elements there. An
// axis that is all of one of the base's needs no test, so a transpose gives the kernel with its indices swapped.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// An input that is a view, which is not empty. Each of its numbers is compiled in if its bounds are fixed.
struct ViewedInput {
  struct BaseAxis {
    Bounds size{};
    Bounds start{};  ///< The index of the view's first element, over the unit.
    std::int64_t unit = 1;
  };

  struct Axis {
    std::uint32_t along = 0;  ///< The base's axis.
    Bounds length{};
    Bounds step{};  ///< Without its sign. It is 0 where one element is repeated.
    bool backward = false;
    bool whole = false;  ///< Its index is that of the base's axis, and so is its length.
  };

  /// One that the kernel has to be given.
  struct Number {
    enum class Kind : std::uint8_t { start, length, step };
    Kind kind = Kind::start;
    std::uint32_t axis = 0;  ///< For a start, the base's.
    Bounds bounds{};
  };

  /// Every start on an axis of the base from which the view lies within that, over the axis's unit.
  [[nodiscard]] Bounds fitting_starts(std::uint32_t base_axis) const;
  [[nodiscard]] std::vector<Number> unknowns() const;

  std::uint32_t input = 0;
  std::vector<BaseAxis> base{};
  std::vector<Axis> axes{};
};

/// The views' unknowns become i32 scalars, in order, which are inserted before the scalar `first_scalar`.
Kernel read_through_views(const Kernel& kernel, std::span<const ViewedInput> views, std::size_t first_scalar);

}  // namespace polykern::ir
