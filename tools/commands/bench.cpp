#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "tools/backends.hpp"
#include "tools/commands/commands.hpp"
#include "tools/formats/json_writer.hpp"
#include "tools/measure/check.hpp"
#include "tools/measure/run.hpp"
#include "tools/measure/timing.hpp"
#include "tools/progress.hpp"

namespace polykern::tools {
namespace {

constexpr double kPatienceMs = 10'000;

struct Measurement {
  std::string backend{};
  double ms = 0;
  double first_ms = 0;
  Check check{};
};

Measurement measure(const Device& device, const Benchmark& benchmark, int calls_to_a_wait) {
  Progress progress(benchmark.name + ": making inputs");
  std::vector<Operand> operands = make_operands(device, benchmark);
  const std::vector<Argument> arguments = to_arguments(operands);

  progress.show(benchmark.name + ": timing");
  std::optional<Kernel> kernel;
  const auto call = [&] { run_steps(*kernel, arguments, benchmark.steps); };
  Measurement measurement;
  measurement.first_ms = time_ms(device, 1, [&] {
    kernel = make_kernel(device, benchmark);
    call();
  });
  measurement.ms = median_ms(device, calls_to_a_wait, kPatienceMs, call);
  measurement.backend = kernel->backend();

  progress.show(benchmark.name + ": checking");
  if (benchmark.steps > 1) operands.front() = run_steps(*kernel, arguments, benchmark.steps - 1);
  const Tensor result = kernel->apply(to_arguments(operands)).result;
  measurement.check = check_result(device, *kernel, benchmark.output, operands, result);
  return measurement;
}

void report(const Benchmark& benchmark, const Measurement& measured, bool json) {
  const Check& check = measured.check;
  if (json) {
    fmt::print(R"({{"kernel": {}, "backend": {}, "n": {}, "ms": {:.6g}, "first_ms": {:.6g}, "checked": {}}})"
               "\n",
               json_string(benchmark.name), json_string(measured.backend), benchmark.n, measured.ms, measured.first_ms,
               check.passed);
  } else {
    fmt::print("{:<20} {:<10} {:>10} {:>12.4f} {:>12.1f}  {}\n", benchmark.name, measured.backend, benchmark.n,
               measured.ms, measured.first_ms, check.passed ? "yes" : "NO");
  }
  std::fflush(stdout);
  if (check.passed) return;
  fmt::print(stderr, "polykern: {}: {} of {} sampled cells are wrong: {}\n", benchmark.name, check.wrong, check.sampled,
             check.first_wrong);
}

void keep_only(std::vector<Benchmark>& suite, const std::vector<std::string>& names) {
  const auto is_called = [](const Benchmark& benchmark, const std::string& name) {
    return benchmark.name == name || std::filesystem::path(benchmark.name).stem() == name;
  };
  for (const std::string& name : names) {
    if (std::ranges::none_of(suite, [&](const Benchmark& benchmark) { return is_called(benchmark, name); })) {
      throw std::runtime_error(fmt::format("the suite has no kernel '{}'", name));
    }
  }
  std::erase_if(suite, [&](const Benchmark& benchmark) {
    return std::ranges::none_of(names, [&](const std::string& name) { return is_called(benchmark, name); });
  });
}

}  // namespace

bool bench(const CommonOptions& common, const BenchOptions& options) {
  turn_caches_off();
  const Device device(common.device);
  const bool gpu = is_hardware_gpu(selected_device(device));
  const std::string natural_size = gpu ? "gpu" : "cpu";
  std::vector<Benchmark> suite = read_suite(options.suite, options.size.empty() ? natural_size : options.size, device);
  if (!options.only.empty()) keep_only(suite, options.only);

  if (!common.json) {
    fmt::print("{:<20} {:<10} {:>10} {:>12} {:>12}  checked\n", "kernel", "backend", "n", "ms", "first_ms");
  }
  bool passed = true;
  for (const Benchmark& benchmark : suite) {
    try {
      const Measurement measured = measure(device, benchmark, gpu ? 10 : 1);
      report(benchmark, measured, common.json);
      passed = passed && measured.check.passed;
    } catch (const Error& error) {
      fmt::print(stderr, "polykern: {}: {}\n", benchmark.name, error.what());
      passed = false;
    }
  }
  return passed;
}

}  // namespace polykern::tools
