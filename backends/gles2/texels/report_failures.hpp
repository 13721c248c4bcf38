// A fragment has nowhere to write but its texel. So a kernel that may fail is drawn twice, and the first time the first
// channel holds the failure, or 0. It is one program both times, so that a driver cuts the same loops short.
//
//   fail mistake         =>      store $0, (max (load $0), 1.0)
//   emit 0.0, %1                 emit 0.0, (select checking, (load $0), %1)
#pragma once

#include "backends/gles2/texels/emulate/uniforms.hpp"

namespace polykern::gles2::texels {

/// For a kernel from `lower_to_floats`. Of two failures the later in `Failure` shows: a cut loop may cause the other.
ir::Kernel report_failures(const ir::Kernel& kernel, Uniforms& uniforms);

}  // namespace polykern::gles2::texels
