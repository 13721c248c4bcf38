// Refining a quotient takes about a hundred operations here. One of a short integer by a constant, as a pixel's channel
// by 255, needs only the constant's inverse in two parts, the first so short that its product is exact.
//
//   %1 = convert f32 %0
//   %2 = div %1, 255.0      =>      %2 = add (mul %1, 0x1.01p-8), (mul %1, 0x1.010102p-24)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gles2::texels {

ir::Kernel divide_short_integers(const ir::Kernel& kernel);

}  // namespace polykern::gles2::texels
