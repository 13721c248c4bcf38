// POLYKERN_PROFILE: a profile of all that the program does, which is reported when it exits.
#pragma once

namespace polykern::core {

/// Starts it if the variable asks for it, unless it has started already.
void profile_whole_program();

}  // namespace polykern::core
