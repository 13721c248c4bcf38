#include "host/resources.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <mutex>
#include <vector>

namespace polykern::host {
namespace {

bool can_map(std::size_t bytes, int protection) {
  void* memory = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

void* pass_through(void* gate) {
  const std::scoped_lock lock(*static_cast<std::mutex*>(gate));
  return nullptr;
}

}  // namespace

bool has_memory_for(std::size_t bytes) { return can_map(bytes, PROT_READ | PROT_WRITE); }

bool has_address_space_for(std::size_t bytes) { return can_map(bytes, PROT_NONE); }

int startable_threads(int wanted) {
  // A `std::thread` frees memory as it ends, for which malloc would reserve it an arena.
  std::vector<pthread_t> threads(static_cast<std::size_t>(wanted));
  std::mutex gate;
  std::unique_lock closed(gate);
  std::size_t started = 0;
  while (started < threads.size() && pthread_create(&threads[started], nullptr, pass_through, &gate) == 0) ++started;
  threads.resize(started);
  closed.unlock();
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  return static_cast<int>(started);
}

}  // namespace polykern::host
