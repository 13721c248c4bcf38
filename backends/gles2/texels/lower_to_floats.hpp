// Leaves a kernel that computes with floats and booleans alone, and whose inputs and outputs are textures.
//
//   %2 = add i32 %0, %1      =>      %2 = add f32 %0, %1                     (where ranges prove that it fits 2^24)
//                                    %3 = add f32 %0.low, %1.low             (elsewhere)
//                                    %4 = floor (mul %3, 1/65536) ...
//   %1 = read in0[%0]        =>      four of: convert f32 (read in0[row, column, channel]), and their decoding
//
// An i32 remains only as a cell's coordinate, a loop's counter, an index or a byte, converted at once from or to a
// float that holds it exactly.
#pragma once

#include "backends/gles2/texels/emulate/target.hpp"
#include "backends/gles2/texels/emulate/uniforms.hpp"

namespace polykern::gles2::texels {

/// The kernel has been through `map_texels`, `bound_loops` and `index_by_selection`. Every scalar becomes an f32.
ir::Kernel lower_to_floats(const ir::Kernel& kernel, const Draw& draw, const DriverTraits& driver, Uniforms& uniforms);

}  // namespace polykern::gles2::texels
