// ESSL 1.00 promises only loops that count between constants. This gives every loop that form, with a break for its
// real end. One that ranges cannot prove to end within the bound fails the call when it gets there.
//
//   for %i = %a, %b { A(%i) }   =>   for %t = 0, 500 { %i = add %a, %t; if (le %b, %i) break; A(%i) }
//   loop { A }                  =>   for %t = 0, bound { if (eq %t, bound - 1) { fail; break }; A }
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::gles2::texels {

/// The bound is at most 2^24, and so is the magnitude of every counter afterwards.
ir::Kernel bound_loops(const ir::Kernel& kernel, std::uint64_t bound);

}  // namespace polykern::gles2::texels
