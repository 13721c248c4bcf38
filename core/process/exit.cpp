#include "core/process/exit.hpp"

#include <atomic>

#include "core/open_backends.hpp"
#include "core/process/api_scope.hpp"

namespace polykern::core {
namespace {

std::atomic<bool> drivers_exited = false;

void at_exit_on_each_backend(void (*work)(Backend&)) noexcept {
  // A signal handler may have called `exit` in the middle of a call, which holds locks.
  if (ForkGuard::held() || !why_gpus_are_gone().empty()) return;
  const ApiScope scope;
  for (const std::shared_ptr<Backend>& backend : open_backends()) {
    try {
      work(*backend);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): whoever reads a tensor is told.
    }
  }
}

/// `exit` destroys its thread's own objects before any static. So this ends the work in flight before a driver's
/// threads can lose the statics that they use.
struct LastWait {
  LastWait() = default;
  LastWait(const LastWait&) = delete;
  LastWait& operator=(const LastWait&) = delete;
  ~LastWait() {
    at_exit_on_each_backend([](Backend& backend) { backend.settle(backend.latest()); });
  }
};

/// It runs as the library is loaded, which is nearly always on the main thread.
[[gnu::constructor]] void arrange_last_wait() { thread_local const LastWait kWait; }

}  // namespace

void before_drivers_exit() {
  at_exit_on_each_backend([](Backend& backend) { backend.rescue(); });
  drivers_exited = true;
}

bool exiting() { return drivers_exited; }

std::string_view why_gpus_are_gone() {
  if (inherited_gpu_driver()) return "a GPU's driver was loaded before this process was forked, and cannot work in it";
  return drivers_exited ? "the process is exiting, and its drivers have shut down" : "";
}

}  // namespace polykern::core
