// LLVM and TBB are torn down at the exit, before the destructors of the program's older statics, which may still call.
#pragma once

namespace polykern::cpu {

/// Is called after work in which they may have made a static.
void watch_libraries();

/// From now on they count as gone.
void give_up_libraries();

/// Whether they may have been torn down. Machine code that is linked still runs.
bool libraries_are_gone();

}  // namespace polykern::cpu
