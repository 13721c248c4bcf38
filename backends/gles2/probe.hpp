// Finds out what a driver can do by running small kernels, and holding their results against the interpreter's.
#pragma once

#include "backends/egl/limits.hpp"
#include "backends/gles2/abilities.hpp"

namespace polykern::gles2 {

/// `claimed` is what the driver says of itself. The answer comes from the disk cache if that has it. Throws for a
/// driver that cannot be trusted with any kernel.
Abilities probe(egl::Context& context, const egl::Limits& claimed, const gpu::Quirks& known);

/// Takes away what rests on an extension that is not among these.
void restrict_to_extensions(Abilities& abilities, const egl::Limits& limits);

}  // namespace polykern::gles2
