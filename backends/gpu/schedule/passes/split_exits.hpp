// Gives a bound on a counter an exit of its own, so that a loop such as `while (i < n && c)` can be counted.
//
//   if (not (and (lt %i, %n), %c)) { A; break }      =>      if (le %n, %i) { A; break }
//                                                            if (not %c) { A; break }
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

ir::Kernel split_exits(const ir::Kernel& kernel);

}  // namespace polykern::gpu
