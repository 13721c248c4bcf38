// For a target that writes channels of texels: makes each component an output of its own, in order. An integer becomes
// a u32 that holds the element's bits.
//
//   out0: i8[2]               out0: u32[], out1: u32[]
//   emit 0.1, %0      =>      emit 1.0, (bit_and (convert u32 %0), 255)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gl {

ir::Kernel split_outputs(const ir::Kernel& kernel);

}  // namespace polykern::gl
