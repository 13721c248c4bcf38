// Memory at which a load or a store that goes too far ends the process.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <new>
#include <span>

/// Elements with a page that cannot be touched right before them, or right after.
template <typename T>
struct GuardedMemory {
  GuardedMemory(std::size_t count, bool at_end) {
    const auto page = static_cast<std::size_t>(getpagesize());
    const std::size_t room = (count * sizeof(T) + page - 1) / page * page;
    pages.reset(mmap(nullptr, room + (2 * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                [=](void* all) { munmap(all, room + (2 * page)); });
    T* first = static_cast<T*>(pages.get()) + (page / sizeof(T));
    if (mprotect(first, room, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    elements = {at_end ? first + (room / sizeof(T)) - count : first, count};
  }

  std::shared_ptr<void> pages;
  std::span<T> elements;
};
