// What the library does about `exit`, which tears drivers down while the program's static destructors may still call.
#pragma once

#include <string_view>

namespace polykern::core {

/// From here on, `exiting` is true.
void note_drivers_exit();

/// Whether the libraries behind the plugins may have been torn down.
bool exiting();

/// Why no GPU's driver may be called any more, after a fork or at the exit; empty if they may.
std::string_view why_gpus_are_gone();

}  // namespace polykern::core
