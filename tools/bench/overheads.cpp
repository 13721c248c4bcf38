// Measures what polykern costs besides the kernel: a first result, a call, a round trip, memory, a chain, and
// compiling. usage: polykern-overheads [SUITE.json]    (POLYKERN_BACKEND picks the backend) With a suite, it times the
// first calls of those kernels too. peer_round_trip.py has PyTorch's round trips.
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <tuple>

#include "tools/measure/suite.hpp"
#include "tools/measure/timing.hpp"

namespace polykern::tools {
namespace {

constexpr auto kSaxpy = "(a, x, y) => a * x[this.thread.x] + y[this.thread.x]";
constexpr auto kTwice = "a => 2 * a[this.thread.x]";
constexpr double kBudgetMs = 2000;

[[gnu::noinline]] void saxpy(float a, std::span<const float> x, std::span<float> y) {
  for (std::size_t index = 0; index < x.size(); ++index) y[index] += a * x[index];
}

/// It has to come before anything that loads a backend.
void measure_small_calls() {
  constexpr int kCalls = 1000;
  const std::vector<float> numbers(1000, 1);
  const auto start = std::chrono::steady_clock::now();
  const Device device;
  const Kernel twice = device.kernel(kTwice);
  const auto call = [&] { std::ignore = twice(numbers).to_vector<float>(); };
  call();
  const std::chrono::duration<double, std::milli> first = std::chrono::steady_clock::now() - start;
  fmt::print("A program's first result, of {} numbers, on {}: {:.1f} ms.\n", numbers.size(), twice.backend(),
             first.count());
  const double later = time_ms(device, kCalls, call);
  fmt::print("Such a call and its read, later, on {}: {:.2f} us.\n", twice.backend(), later * 1000);
  const double opened = median_ms(device, kCalls, kBudgetMs, call);
  fmt::print("The same once every device is open, on {}: {:.2f} us.\n", twice.backend(), opened * 1000);
}

void measure_round_trips(const Device& device) {
  constexpr std::int64_t kSide = 4096;
  constexpr std::size_t kCells = kSide * kSide;
  const Kernel twice = device.kernel(kTwice, {.precision = Precision::single});
  const Kernel twice_rows = device.kernel("a => 2 * a[this.thread.y][this.thread.x]");
  const std::vector<float> numbers(kCells, 1);
  std::vector<float> kept(kCells);
  std::vector<double> doubles(kCells, 1);
  const std::vector<std::vector<float>> rows(kSide, std::vector<float>(kSide, 1));
  const Tensor tensor = device.tensor(numbers);
  const auto report = [&](std::string_view way, const std::function<void()>& trip) {
    fmt::print("  {:<44} {:6.1f} ms\n", way, median_ms(device, 1, kBudgetMs / 4, trip));
  };
  std::ignore = twice(numbers);
  fmt::print("64 MiB from the program's memory, through a kernel on {}, and back:\n", twice.backend());
  report("kernel(vector).to_vector()", [&] { std::ignore = twice(numbers).to_vector<float>(); });
  report("kernel(vector).read(kept)", [&] { twice(numbers).read(kept); });
  report("kernel(device.tensor(vector)).read(kept)", [&] { twice(device.tensor(numbers)).read(kept); });
  report("tensor.write(vector), kernel(tensor).read()", [&] {
    tensor.write(numbers);
    twice(tensor).read(kept);
  });
  report("kernel.into(borrow(kept), borrow(vector))", [&] { twice.into(device.borrow(kept), device.borrow(numbers)); });
  report("kernel(vector of rows).read(kept)", [&] { twice_rows(rows).read(kept); });
  report("kernel(doubles).read(doubles), in float32", [&] { twice(doubles).read(doubles); });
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

void measure_operations(const Device& device) {
  constexpr int kChain = 1000;
  const Tensor x = device.uniform({4, 4});
  const Tensor row = device.uniform({4});
  const Tensor wholes = device.arange(16);
  Tensor y = x;
  const auto report = [&](std::string_view call, const std::function<void()>& work) {
    fmt::print("  {:<18} {:6.2f} us\n", call, 1000 * median_ms(device, kChain, kBudgetMs / 8, work));
  };
  fmt::print("An operation on 16 elements, outside a pipeline:\n");
  report("x + x", [&] { std::ignore = x + x; });
  report("x * 0.5", [&] { std::ignore = x * 0.5; });
  report("y += row", [&] { y += row; });
  report("exp(x)", [&] { std::ignore = exp(x); });
  report("x > 0", [&] { std::ignore = x > 0; });
  report("wholes + 1", [&] { std::ignore = wholes + 1; });
  report("x[1]", [&] { std::ignore = x[1]; });
  report("transpose(x) + x", [&] { std::ignore = transpose(x) + x; });
  report("sum(x)", [&] { std::ignore = sum(x); });
  report("max(x, 1)", [&] { std::ignore = max(x, 1); });
  report("mean(x, 0)", [&] { std::ignore = mean(x, 0); });
  report("argmax(x)", [&] { std::ignore = argmax(x); });
  report("dot(row, row)", [&] { std::ignore = dot(row, row); });
  report("matmul(x, x)", [&] { std::ignore = matmul(x, x); });
  report("softmax(x)", [&] { std::ignore = softmax(x); });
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
  if (argc > 2) {
    std::fputs("usage: polykern-overheads [SUITE.json]\n", stderr);
    return 2;
  }
  turn_caches_off();
  measure_small_calls();
  const polykern::Device device;
  measure_call(device);
  measure_operations(device);
  measure_memory(device);
  measure_round_trips(device);
  measure_fusion(device);
  if (argc == 2) measure_first_calls(device, read_suite(argv[1], device));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "polykern-overheads: %s\n", error.what());
  return 1;
}
