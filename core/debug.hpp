// What `Settings::debug` reports when a plugin runs the kernel.
#pragma once

#include "core/call.hpp"

namespace polykern::core {

/// A plugin can only say that a call failed one of the checks of `ir::check_bounds`. This has the interpreter repeat
/// the call, on copies of what it changes, and throws its `ir::CellFailure`, or else `InvalidError`.
[[noreturn]] void locate_failure(const ir::Kernel& kernel, Call& call);

}  // namespace polykern::core
