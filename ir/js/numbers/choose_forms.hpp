// Replaces every JavaScript number of a draft by machine types, as the language's rules for numbers say.
//
//   %1: number = mul %s, 16807.0                    %1: i64 = mul (convert %s), 16807
//   %2: number = rem %1, 2147483647.0      =>       %2: i32 = convert (rem %1, 2147483647)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// Takes a kernel in `Form::draft` whose slots are promoted. The forms that nothing uses are left as dead code.
Kernel choose_forms(const Kernel& draft);

}  // namespace polykern::ir::js
