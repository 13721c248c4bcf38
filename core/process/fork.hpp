// What the library does about `fork`. A child has only the thread that forked, so it must not inherit a lock that
// another thread holds, nor use a driver whose threads are gone.
#pragma once

#include <cstdint>

namespace polykern::core {

/// While it lives, a `fork` in another thread waits. Every lock of the library's is taken under one. They nest.
class ForkGuard {
 public:
  class Suspension;

  ForkGuard() noexcept;
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();

  /// Whether this thread has one.
  static bool held();
};

/// Sets its thread's guards aside while it lives.
class ForkGuard::Suspension {
 public:
  Suspension() noexcept;
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;
  ~Suspension();

 private:
  unsigned depth_;
};

/// Says that a GPU's driver has been loaded, or has opened a device.
void note_gpu_driver();

/// Whether this process was forked from one in which that had happened.
bool inherited_gpu_driver();

/// 0 at first, and a new random number in each child.
std::uint64_t fork_salt();

}  // namespace polykern::core
