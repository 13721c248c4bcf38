#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "core/io/errors.hpp"
#include "tools/commands/commands.hpp"
#include "tools/common/progress.hpp"
#include "tools/measure/check.hpp"
#include "tools/measure/suite.hpp"
#include "tools/measure/timing.hpp"

namespace polykern::tools {
namespace {

constexpr double kBudgetMs = 10'000;

struct Measurement {
  Timing timing;
  Check check;
};

Measurement measure(const Device& device, const Benchmark& benchmark, int calls) {
  Progress progress(benchmark.name + ": making inputs");
  std::vector<Operand> operands = make_operands(device, benchmark);
  const std::vector<Argument> arguments = to_arguments(operands);

  progress.show(benchmark.name + ": timing");
  std::optional<Kernel> kernel;
  const auto call = [&] { run_steps(*kernel, arguments, benchmark.steps); };
  Timing timing{.kernel = benchmark.name, .n = benchmark.n};
  timing.first_ms = time_ms(device, 1, [&] {
    kernel = make_kernel(device, benchmark);
    call();
  });
  timing.ms = median_ms(device, calls, kBudgetMs, call);
  timing.backend = kernel->backend();

  progress.show(benchmark.name + ": checking");
  if (benchmark.steps > 1) operands.front() = run_steps(*kernel, arguments, benchmark.steps - 1);
  const Tensor result = kernel->apply(to_arguments(operands)).result;
  const Check check = check_result(device, *kernel, benchmark.output, operands, result);
  timing.checked = check.passed;
  return {timing, check};
}

void report(const Measurement& measured, bool json) {
  const auto& [timing, check] = measured;
  if (json) {
    print_json(timing);
  } else {
    fmt::print("{:<20} {:<10} {:>10} {:>12.4f} {:>12.1f}  {}\n", timing.kernel, timing.backend, timing.n, timing.ms,
               timing.first_ms, timing.checked ? "yes" : "NO");
  }
  std::fflush(stdout);
  if (check.passed) return;
  fmt::print(stderr, "polykern: {}: {} of {} sampled cells are wrong: {}\n", timing.kernel, check.wrong, check.sampled,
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
  const int calls = calls_per_wait(device);
  std::vector<Benchmark> suite = read_suite(options.suite, device, options.size);
  if (!options.only.empty()) keep_only(suite, options.only);

  if (!common.json) {
    fmt::print("{:<20} {:<10} {:>10} {:>12} {:>12}  checked\n", "kernel", "backend", "n", "ms", "first_ms");
  }
  bool passed = true;
  for (const Benchmark& benchmark : suite) {
    try {
      const Measurement measured = formats::about(benchmark.name, [&] { return measure(device, benchmark, calls); });
      report(measured, common.json);
      passed = passed && measured.check.passed;
    } catch (const Error& error) {
      fmt::print(stderr, "polykern: {}\n", error.what());
      passed = false;
    }
  }
  return passed;
}

}  // namespace polykern::tools
