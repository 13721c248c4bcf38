#include "core/device/demand.hpp"

#include <algorithm>

namespace polykern::core {
namespace {

constexpr double kCoreOperationsPerSecond = 25e9;
constexpr double kCores = 16;
constexpr double kWakingCores = 5e-6;
constexpr double kMemoryBytesPerSecond = 20e9;
constexpr double kCacheBytesPerSecond = 80e9;
constexpr double kCacheBytes = 16 << 20;
constexpr double kInterpretedOperationsPerSecond = 10e6;
constexpr double kMostTrivialOperations = 1 << 15;

constexpr double kGpuLaunch = 5e-6;
constexpr double kGpuWait = 40e-6;
constexpr double kBusBytesPerSecond = 10e9;
/// A GPU keeps up with the host from this many cells on, and is at most so many times as fast.
constexpr double kEvenWidth = 128;
constexpr double kMostSpeedUp = 16;

}  // namespace

Demand Demand::of_passes(std::size_t elements, std::size_t bytes, double passes) {
  constexpr double kOperationsPerElement = 4;
  return {.operations = kOperationsPerElement * passes * static_cast<double>(elements),
          .bytes = passes * static_cast<double>(bytes),
          .width = static_cast<double>(elements),
          .launches = passes};
}

void Demand::add(const Demand& step, double times) {
  operations += times * step.operations;
  bytes += times * step.bytes;
  width = std::max(width, step.width);
  launches += times * step.launches;
  is_guess = is_guess || step.is_guess;
  has_open_loop = has_open_loop || step.has_open_loop;
  needs_gpu = needs_gpu || step.needs_gpu;
}

double Demand::on_cpu() const {
  const double one_core = operations / kCoreOperationsPerSecond;
  const double computing = std::min(one_core, (launches * kWakingCores) + (one_core / kCores));
  return std::max(computing, bytes / (bytes <= launches * kCacheBytes ? kCacheBytesPerSecond : kMemoryBytesPerSecond));
}

double Demand::on_interpreter() const { return operations / kInterpretedOperationsPerSecond; }

bool Demand::is_trivial() const { return !is_guess && operations <= launches * kMostTrivialOperations; }

double Demand::gpu_latency() const {
  return ((launches + sent_tensors) * kGpuLaunch) + (sent_tensors > 0 ? kGpuWait : 0);
}

double Demand::gpu_gain(double on_host) const {
  const double speed_up = std::clamp(width / kEvenWidth, 1.0, kMostSpeedUp);
  return on_host - (on_host / speed_up) - gpu_latency() - (sent_bytes / kBusBytesPerSecond);
}

double upload_time(std::size_t bytes) { return kGpuLaunch + (static_cast<double>(bytes) / kBusBytesPerSecond); }

double download_time(std::size_t bytes) { return kGpuWait + upload_time(bytes); }

}  // namespace polykern::core
