#include "backends/cpu/runtime/threads/workers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <utility>

#include "backends/cpu/runtime/threads/lifetime.hpp"
#include "host/float_mode.hpp"
#include "host/resources.hpp"

namespace polykern::cpu {
namespace {

/// TBB's threads were left behind by a fork, perhaps with its locks held.
bool threads_left_behind = false;

bool tbb_works() { return !threads_left_behind && !libraries_are_gone(); }

/// A child never lets go of the scheduler. Otherwise its `exit` would wake the workers, through nodes on stacks that
/// its own threads have taken over.
void watch_for_forks() {
  thread_local tbb::task_scheduler_handle* scheduler = nullptr;
  pthread_atfork([] { scheduler = tbb_works() ? new tbb::task_scheduler_handle(tbb::attach()) : nullptr; },
                 [] { delete std::exchange(scheduler, nullptr); }, [] { threads_left_behind = true; });
}

/// How many of TBB's threads an arena may ask for. TBB ends the process if it cannot start one.
int available_threads(int wanted) {
  static std::mutex mutex;
  static int started = 0;
  static std::once_flag watching;
  std::call_once(watching, watch_for_forks);
  const std::scoped_lock lock(mutex);
  // Under a limit on address space, half of what is left is kept for tensors and for compiling.
  int more = std::max(wanted - started, 0);
  while (more > 0 && !host::has_address_space_for(2 * host::kThreadAddressSpace * static_cast<std::size_t>(more)))
    --more;
  started += host::startable_threads(more);
  return std::min(wanted, started);
}

}  // namespace

/// An arena of its own keeps a waiting caller from picking up the host program's tasks.
struct Workers::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

Workers::Workers(int threads) : threads_(threads) {
  if (threads == 0) threads_ = tbb_works() ? tbb::info::default_concurrency() : 1;
}

void Workers::open_arena() {
  const int helpers = available_threads(threads_ - 1);
  if (helpers == 0) return;
  arena_ = {new Arena(helpers + 1), [](Arena* done) {
              if (tbb_works()) delete done;
            }};
  arena_->initialize();
  watch_libraries();
}

void Workers::share(Items items, const std::function<void(Runs)>& work) {
  if (tbb_works()) std::call_once(opened_, &Workers::open_arena, this);
  if (!tbb_works() || !arena_) return work(Runs({0, items.count}));
  const int threads = arena_->max_concurrency();
  Shares shares(items, threads);
  const auto take_part = [&](int /*task*/) {
    // The thread may be one that the host program started, and works for too.
    const host::DefaultFloatMode float_mode;
    // Any thread may get any task, but each keeps its place in the arena.
    if (const Runs runs(shares, tbb::this_task_arena::current_thread_index()); !runs.empty()) work(runs);
  };
  arena_->execute([&] { tbb::parallel_for(0, threads, take_part, tbb::static_partitioner()); });
}

}  // namespace polykern::cpu
