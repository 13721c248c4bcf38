#include "backends/gpu/runtime/forked_exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace polykern::gpu {
namespace {

std::atomic<pid_t> loading_process = 0;
int exit_status = 0;

/// Libraries are finalised in the order in which they were loaded, so a plugin comes just before its drivers.
[[gnu::destructor]] void leave_if_forked() {
  if (loading_process == 0 || loading_process == getpid()) return;
  std::fflush(nullptr);
  _exit(exit_status);
}

}  // namespace

void keep_drivers_out_of_childrens_exit() {
  if (pid_t none = 0; loading_process.compare_exchange_strong(none, getpid()))
    on_exit([](int status, void* /*unused*/) { exit_status = status; }, nullptr);
}

}  // namespace polykern::gpu
