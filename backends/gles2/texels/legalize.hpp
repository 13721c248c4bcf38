// The passes that bring a cell kernel down to what a fragment shader in strict ESSL 1.00 can say.
#pragma once

#include "backends/gles2/texels/emulate/target.hpp"
#include "backends/gles2/texels/emulate/uniforms.hpp"

namespace polykern::gles2::texels {

/// A kernel whose cells are the texels of a draw's target. The interpreter runs it on the textures' own bytes.
struct FragmentKernel {
  ir::Kernel kernel{};
  Uniforms uniforms{};
  bool may_fail = false;  ///< See report_failures.cpp.
};

/// The kernel is structured, and has no i64, f64 or `fma`. Of the operations that compute, the result has `add`, `sub`,
/// `mul`, `div`, `abs`, `min`, `max`, `floor`, `ceil`, `sqrt`, `rsqrt`, `exp`, `log`, `log2`, `pow` of 2, comparisons,
/// logic, `select` and `native`. Throws as unsupported for a kernel whose end no cell can reach.
FragmentKernel legalize(ir::Kernel kernel, const Draw& draw, const DriverTraits& driver);

}  // namespace polykern::gles2::texels
