// A fragment fills one texel, wherever that falls among the cells. This gives the kernel of a texel: its grid is the
// texture, and each output's components are the elements of one texel.
//
//   emit 0.0, %a             %texel = add (mul (cell y), width), (cell x)
//   emit 0.1, %b      =>     ...the body, for the cell (div %texel, 2)...
//                            emit 0.0, (select (lt (rem %texel, 2), 1), %a, %b)
//
// A texel that holds parts of several cells loops over them. Texels past the end compute the last cell again.
#pragma once

#include "backends/gles2/texels/emulate/target.hpp"
#include "backends/gles2/texels/emulate/uniforms.hpp"

namespace polykern::gles2::texels {

/// Keeps only the draw's outputs. The body must clear its own arrays, as after `clear_arrays`.
ir::Kernel map_texels(const ir::Kernel& kernel, const Draw& draw, Uniforms& uniforms);

}  // namespace polykern::gles2::texels
