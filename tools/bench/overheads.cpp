// Measures what polykern costs besides the kernel: a call, memory, a chain, and a first call.
// usage: polykern-overheads SUITE.json    (POLYKERN_BACKEND picks the backend)
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "tools/measure/suite.hpp"
#include "tools/measure/timing.hpp"

namespace polykern::tools {
namespace {

constexpr auto kSaxpy = "(a, x, y) => a * x[this.thread.x] + y[this.thread.x]";
constexpr double kBudgetMs = 2000;

[[gnu::noinline]] void saxpy(float a, std::span<const float> x, std::span<float> y) {
  for (std::size_t index = 0; index < x.size(); ++index) y[index] += a * x[index];
}

void measure_call(const Device& device) {
  constexpr int kCells = 1000;
  constexpr int kChain = 1000;
  const Kernel kernel = device.kernel(kSaxpy);
  const Tensor x = random_tensor(device, {kCells}, 1);
  Tensor y = x;
  const double ours = median_ms(device, kChain, kBudgetMs, [&] { y = kernel(0.5F, x, y); });
  const std::vector<float> host_x = x.to_vector<float>();
  std::vector<float> host_y = host_x;
  const double plain = median_ms(device, kChain, kBudgetMs, [&] { saxpy(0.5F, host_x, host_y); });
  fmt::print("A call on {} cells, in a chain of {}, on {}: {:.2f} us. The loop in C++: {:.2f} us.\n", kCells, kChain,
             kernel.backend(), ours * 1000, plain * 1000);
}

/// A field of /proc/self/status, in MiB.
double status_mib(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  double kib = 0;
  status >> kib;
  return kib / 1024;
}

void measure_memory(const Device& device) {
  constexpr std::int64_t kCells = std::int64_t{1} << 25U;
  const double before = status_mib("VmRSS:");
  const Kernel count = device.kernel("k => k * this.thread.x", {.output = {.x = kCells}});
  const Tensor x = count(1.0F);
  const Tensor y = count(2.0F);
  const Kernel kernel = device.kernel(kSaxpy);
  for (int call = 0; call < 10; ++call) kernel(0.5F, x, y);
  device.wait();
  fmt::print("Host memory for ten calls with {} MiB of inputs and output: {:.0f} MiB, over a fixed {:.0f} MiB.\n",
             3 * sizeof(float) * kCells >> 20U, status_mib("VmHWM:") - before, before);
}

void measure_fusion(const Device& device) {
  const Kernel scale = device.kernel("a => 3 * a[this.thread.x]");
  const Kernel shift = device.kernel("a => a[this.thread.x] - 1");
  const Kernel rectify = device.kernel("a => Math.max(a[this.thread.x], 0)");
  const auto chain = [&](const Tensor& a) { return rectify(shift(scale(a))); };
  const Pipeline pipeline(chain);
  const Tensor x = scale(random_tensor(device, {1 << 24}, 1));
  const auto ms = [&](const auto& function) {
    return median_ms(device, calls_per_wait(device), kBudgetMs, [&] { function(x); });
  };
  fmt::print("Element-wise kernels on 2^24 cells: one {:.4g} ms, three {:.4g} ms, three as a pipeline {:.4g} ms.\n",
             ms(scale), ms(chain), ms(pipeline));
}

void measure_first_calls(const Device& device, const std::vector<Benchmark>& suite) {
  const std::filesystem::path cache = std::filesystem::temp_directory_path() / fmt::format("polykern-{}", getpid());
  setenv("POLYKERN_CACHE_DIR", cache.c_str(), 1);
  fmt::print("What a first call takes beyond a later one, in ms:\n{:<28} {:>12} {:>12}\n", "kernel", "empty cache",
             "warm cache");
  for (const Benchmark& benchmark : suite) {
    const std::vector<Argument> arguments = to_arguments(make_operands(device, benchmark));
    std::optional<Kernel> kernel;
    const auto call = [&] { run_steps(*kernel, arguments, 1); };
    const auto first_call = [&] {
      kernel.reset();
      return time_ms(device, 1, [&] {
        kernel = make_kernel(device, benchmark);
        call();
      });
    };
    const double cold = first_call();
    const double warm = first_call();
    const double later = median_ms(device, 1, kBudgetMs, call);
    fmt::print("{:<28} {:>12.1f} {:>12.1f}\n", benchmark.name, cold - later, warm - later);
  }
  std::filesystem::remove_all(cache);
}

}  // namespace
}  // namespace polykern::tools

int main(int argc, char** argv) try {
  using namespace polykern::tools;
  if (argc != 2) {
    std::fputs("usage: polykern-overheads SUITE.json\n", stderr);
    return 2;
  }
  turn_caches_off();
  const polykern::Device device;
  const auto suite = read_suite(argv[1], device);
  measure_call(device);
  measure_memory(device);
  measure_fusion(device);
  measure_first_calls(device, suite);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "polykern-overheads: %s\n", error.what());
  return 1;
}
