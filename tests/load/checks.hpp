// The checks of the `load_test` program. Each takes a count, prints what it measured, and throws if a promise is
// broken.
#pragma once

#include <polykern/polykern.hpp>

#include <stdexcept>
#include <string>
#include <vector>

namespace polykern::load_test {

using Floats = std::vector<float>;

inline constexpr auto kAdd = "(a, n) => a[this.thread.x] + n";

inline void require(bool holds, const std::string& promise) {
  if (!holds) throw std::runtime_error("it is not so that " + promise);
}

/// Memory stays flat over this many calls.
void calls(const Device& device, int count);
/// The same for kernels that are made, called and dropped.
void kernels(const Device& device, int count);
/// A check like those two on work that does leak, which must fail.
void planted_leak(const Device& device, int count);
/// Memory stays bounded while this many large inputs are sent, faster than the device takes them.
void flood(const Device& device, int count);
/// Eight threads share a device, its kernels and its tensors, for this many iterations each.
void threads(const Device& device, int count);
/// Leaves this many calls in flight, and their handles in statics, for the end of the process.
void statics(const Device& device, int count);

}  // namespace polykern::load_test
