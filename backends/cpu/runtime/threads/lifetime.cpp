#include "backends/cpu/runtime/threads/lifetime.hpp"

#include <atomic>

#include "host/exit_watch.hpp"

namespace polykern::cpu {
namespace {

std::atomic<bool> gone = false;
constinit host::ExitWatch exit_watch(give_up_libraries);

}  // namespace

/// It also runs as the plugin is loaded, which is after they are.
[[gnu::constructor]] void watch_libraries() { exit_watch.renew(); }

void give_up_libraries() { gone = true; }

bool libraries_are_gone() { return gone; }

}  // namespace polykern::cpu
