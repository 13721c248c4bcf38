// Measures the time and the memory that work on a device takes.
#pragma once

#include <polykern/device.hpp>

#include <functional>

namespace polykern::jobs {

using Work = std::function<void()>;

/// The milliseconds until the device has finished it.
double elapsed_ms(const Device& device, const Work& work);

/// How long to warm up, and then to measure.
struct Budget {
  double warm_ms = 0;
  double timed_ms = 0;
};

/// The median time of a call, when `batch` of them are made for each wait.
double median_ms(const Device& device, const Budget& budget, int batch, const Work& call);

/// The most memory that was in use during some work, beyond what was in use before it.
struct Peak {
  double host_mb = 0;
  /// Of all programs on the first NVIDIA GPU, or 0 if there is none. No other driver is asked.
  double gpu_mb = 0;
};

/// Samples both about once a millisecond.
Peak peak_memory(const Work& work);

}  // namespace polykern::jobs
