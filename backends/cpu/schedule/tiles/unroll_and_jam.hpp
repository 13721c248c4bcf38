// Unroll and jam along y: makes one run compute the cells of a stack of rows, so that what the rows share is read once.
// It is to be run for each y that is a multiple of their number.
//
//                                   %next = add %y, (min 1, (height - 1 - %y))
//   emit out0.0, f(%y)      =>      emit out0.0, f(%y);  emit out0.1, f(%next)
//                                   emit out1.0, %y;     emit out1.1, (%next, or -1 if it repeats %y)
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::cpu {

/// What a stencil's row has in common with the next.
struct Overlap {
  std::int32_t reads = 0;   ///< Those of one row that follow x, outside branches and loops.
  std::int32_t shared = 0;  ///< How many of them the next row makes too, and `lag` reads earlier in its order.
  std::int32_t lag = 0;
};
/// For a grid of at least two rows.
Overlap overlap_of_rows(const ir::Kernel& kernel);

/// Each output has the components of one row after another. A last, new one has the y of each row, or -1 for a row
/// whose results are not to be written.
///
/// With no `lag`, the rows' loops are jammed. With one, each row runs that many reads behind the one before, so that a
/// value is used by all of them as soon as it is read. The grid must then have a whole stack of rows, because the last
/// stack moves up to end with them.
ir::Kernel unroll_and_jam(const ir::Kernel& kernel, std::int32_t rows, std::int32_t lag = 0);

}  // namespace polykern::cpu
