#include "host/bulk_memory.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace polykern::host {
namespace {

/// Copying this much takes several times as long as starting a thread.
constexpr std::size_t kLeastSliceBytes = std::size_t{2} << 20U;
/// So many cores fill a memory bus.
constexpr std::size_t kMostThreads = 8;
constexpr std::size_t kHugePageBytes = std::size_t{2} << 20U;

std::size_t threads_for(std::size_t bytes) {
  const std::size_t wanted = std::min(bytes / kLeastSliceBytes, kMostThreads);
  cpu_set_t allowed;
  if (wanted < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return std::min(wanted, static_cast<std::size_t>(CPU_COUNT(&allowed)));
}

}  // namespace

void in_slices(std::size_t count, std::size_t item_bytes, const std::function<void(std::size_t, std::size_t)>& work) {
  const std::size_t slices = std::min(threads_for(count * item_bytes), count);
  if (slices < 2) return work(0, count);
  std::vector<std::exception_ptr> failures(slices);
  const auto run = [&](std::size_t slice) {
    try {
      work(count * slice / slices, count * (slice + 1) / slices);
    } catch (...) {
      failures[slice] = std::current_exception();
    }
  };
  std::vector<std::jthread> helpers;
  helpers.reserve(slices - 1);
  try {
    while (helpers.size() + 1 < slices) helpers.emplace_back(run, helpers.size());
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller takes the slices that are left.
  }
  for (std::size_t slice = helpers.size(); slice < slices; ++slice) run(slice);
  helpers.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void copy_memory(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const auto one = reinterpret_cast<std::uintptr_t>(to);
  const auto other = reinterpret_cast<std::uintptr_t>(from);
  if (bytes < kLeastSliceBytes || std::max(one, other) - std::min(one, other) < bytes) {
    std::memmove(to, from, bytes);
    return;
  }
  in_slices(bytes, 1, [&](std::size_t begin, std::size_t end) {
    std::memcpy(static_cast<std::byte*>(to) + begin, static_cast<const std::byte*>(from) + begin, end - begin);
  });
}

void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (bytes < 2 * kHugePageBytes) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % kHugePageBytes;
  madvise(static_cast<std::byte*>(memory) + skipped, (bytes - skipped) / kHugePageBytes * kHugePageBytes,
          MADV_HUGEPAGE);
}

}  // namespace polykern::host
