#include "host/exit_watch.hpp"

#include <cstdlib>

namespace polykern::host {

void ExitWatch::renew() {
  if (renewals_ >= kMaxRenewals) return;
  ++renewals_;
  // `atexit` is a call of `__cxa_atexit`, which is wrapped below.
  on_exit([](int /*status*/, void* handler) { reinterpret_cast<Handler>(handler)(); },
          reinterpret_cast<void*>(handler_));
}

}  // namespace polykern::host

/// Takes the place of the call by which a static's destructor is registered.
// NOLINTNEXTLINE(readability-identifier-naming): the linker gives the name.
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }
