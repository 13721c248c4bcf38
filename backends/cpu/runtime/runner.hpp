// Runs a compiled plan: cuts the grid into items for the threads, and calls the routines for each.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/cpu/runtime/routines.hpp"
#include "backends/cpu/runtime/threads/workers.hpp"

namespace polykern::cpu {

/// Gives the failures as `Entry` does. A short launch stays on the caller's thread.
std::uint32_t run_launch(const Routines& routines, const LaunchArguments& launch, const std::vector<void*>& outputs,
                         Workers& workers);

}  // namespace polykern::cpu
