// A fragment has nowhere to write but its texel. So a kernel that may fail is drawn twice, and the first time the first
// channel holds the failure, or 0. It is one program both times, so that a driver cuts the same loops short.
//
//   fail mistake         =>      store $0, (max (load $0), 1.0)
//   emit 0.0, %1                 emit 0.0, (select checking, (load $0), %1)
#pragma once

#include "ir/passes/texels/uniforms.hpp"

namespace polykern::ir::texels {

/// For a kernel from `lower_to_floats`. Of two failures the later in `Failure` shows: a cut loop may cause the other.
Kernel report_failures(const Kernel& kernel, Uniforms& uniforms);

}  // namespace polykern::ir::texels
