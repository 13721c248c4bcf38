// What a call asks of a device, and what that costs on the host and on a GPU. The prices are those of a typical
// machine, since finding a GPU's own would mean starting it. Times are in seconds.
#pragma once

#include <cstddef>

namespace polykern::core {

/// Loading a GPU's driver, opening the device and compiling a first kernel.
inline constexpr double kGpuStartUp = 0.3;

/// Of a kernel's call, an operation or a pipeline.
struct Demand {
  double operations = 0;  ///< In additions.
  double bytes = 0;       ///< Read and written.
  double width = 0;       ///< The most cells or elements that could be worked on at once.
  double launches = 0;
  bool is_guess = false;       ///< It may take much longer.
  bool has_open_loop = false;  ///< It may take any time at all, in a launch that cannot be interrupted.
  /// The program's own ranges and borrowed tensors, which a GPU is sent at every call.
  double sent_tensors = 0;
  double sent_bytes = 0;
  /// One of its tensors is on a GPU, or its kernel runs nowhere else.
  bool needs_gpu = false;

  /// Of `passes` over so many elements.
  static Demand of_passes(std::size_t elements, std::size_t bytes, double passes);
  /// Adds the work of a later step, which runs so many times.
  void add(const Demand& step, double times = 1);

  /// At best, since only the clock can tell that it was more.
  [[nodiscard]] double on_cpu() const;
  [[nodiscard]] double on_interpreter() const;
  /// Whether it is too short to be worth timing, however badly it compiles.
  [[nodiscard]] bool is_trivial() const;

  /// What a GPU takes even for no work. A call that is sent its data is taken to be waited for.
  [[nodiscard]] double gpu_latency() const;
  /// How much sooner a GPU that is running would be done than a host that takes this long. It may be negative.
  [[nodiscard]] double gpu_gain(double on_host) const;
};

/// What it adds to a GPU's time to send it a tensor, and to wait for one and fetch it.
double upload_time(std::size_t bytes);
double download_time(std::size_t bytes);

}  // namespace polykern::core
