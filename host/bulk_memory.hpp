// Moves large amounts of memory. One core reaches only a part of the memory's bandwidth, and a page that is touched for
// the first time costs more than copying it does.
#pragma once

#include <cstddef>
#include <functional>

namespace polykern::host {

/// Calls `work` on slices that cover `count` items of `item_bytes` each, on several threads if that is worth starting
/// them. They have ended when it returns, so a fork or an exit never meets one. Of several exceptions, it throws that
/// of the first slice.
void in_slices(std::size_t count, std::size_t item_bytes,
               const std::function<void(std::size_t begin, std::size_t end)>& work);

/// The two may overlap.
void copy_memory(void* to, const void* from, std::size_t bytes);

/// Asks for huge pages behind memory that has not been touched yet. Without them it works all the same.
void prefer_huge_pages(void* memory, std::size_t bytes);

}  // namespace polykern::host
