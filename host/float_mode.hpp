// The floating-point environment in which all of polykern's arithmetic is done.
#pragma once

#include <cfenv>

namespace polykern::host {

/// While it lives, its thread rounds to nearest, keeps subnormal numbers and traps nothing. Afterwards the thread has
/// its own mode and exception flags again. Threads that are started meanwhile inherit the default mode.
class DefaultFloatMode {
 public:
  DefaultFloatMode() noexcept;
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode();

 private:
  // These are several times as quick to save and restore as a whole `fenv_t`.
  femode_t mode_{};
  int flags_ = 0;
};

}  // namespace polykern::host
