// Wall times of kernel calls.
#pragma once

#include <polykern/polykern.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace polykern::tools {

/// What a benchmark reports of one kernel.
struct Timing {
  std::string kernel{};
  std::string backend{};  ///< Empty if no one kernel stands behind the calls.
  std::int64_t n = 0;
  double ms = 0;
  double first_ms = 0;
  bool checked = false;
};

/// Prints it on one line, with the times to six digits.
void print_json(const Timing& timing);

/// How many calls to time together. On a hardware GPU there are several, so that the wait counts for little.
int calls_per_wait(const Device& device);

/// The milliseconds that one call takes, when `calls` of them are made and the device is then waited for.
double time_ms(const Device& device, int calls, const std::function<void()>& call);

/// The median of such times after a warm-up. It takes at least seven of them unless that would pass `budget_ms`.
double median_ms(const Device& device, int calls, double budget_ms, const std::function<void()>& call);

/// Uniform in [0, 1), and the same for one seed on every machine.
Tensor random_tensor(const Device& device, const Shape& shape, std::uint32_t seed);

}  // namespace polykern::tools
