// An array that is only indexed by constants becomes separate variables. One that is filled with constants before it is
// read, and never changed, becomes a table that all cells share.
//
//   store $0[1], %a              store $2, %a
//   %b = load $0[1]      =>      %b = load $2
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel split_arrays(const Kernel& kernel);

}  // namespace polykern::ir
