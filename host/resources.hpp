// Asks ahead for memory and threads, on behalf of libraries that end the process when they get none.
#pragma once

#include <cstddef>

namespace polykern::host {

/// The address space that a thread takes: its stack, and the arena that malloc reserves for it.
inline constexpr std::size_t kThreadAddressSpace = std::size_t{8 + 64} << 20U;

/// Whether the process could take this much more memory now.
bool has_memory_for(std::size_t bytes);

/// Whether it could reserve this much more address space.
bool has_address_space_for(std::size_t bytes);

/// How many of so many threads could run beside those that there are.
int startable_threads(int wanted);

}  // namespace polykern::host
