// The passes that give JavaScript's numbers machine types. Each is explained at the top of its own file.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// For a draft whose slots are not yet promoted.
Kernel leave_failed_loops(const Kernel& draft);

/// Both take a kernel in `Form::draft` whose slots are promoted. The forms that nothing uses are left as dead code.
Kernel choose_forms(const Kernel& draft);
Kernel hold_in_doubles(const Kernel& draft);

}  // namespace polykern::ir::js
