#include "backends/cpu/workers.hpp"

#include <oneapi/tbb/blocked_range2d.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace polykern::cpu {

/// An arena of its own keeps a waiting caller from picking up the host program's tasks.
struct Workers::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

Workers::Workers(int threads)
    : arena_(std::make_unique<Arena>(threads > 0 ? threads : int{tbb::task_arena::automatic})),
      threads_(arena_->max_concurrency()) {}

Workers::~Workers() = default;

void Workers::share(Items rows, Items columns, const std::function<void(Span, Span)>& work) {
  using Rectangle = tbb::blocked_range2d<std::int64_t>;
  const Rectangle whole(0, rows.count, static_cast<std::size_t>(rows.grain), 0, columns.count,
                        static_cast<std::size_t>(columns.grain));
  arena_->execute([&] {
    tbb::parallel_for(whole, [&](const Rectangle& part) {
      work({part.rows().begin(), part.rows().end()}, {part.cols().begin(), part.cols().end()});
    });
  });
}

}  // namespace polykern::cpu
