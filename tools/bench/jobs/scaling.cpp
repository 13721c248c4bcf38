#include "tools/bench/jobs/scaling.hpp"

#include <fmt/format.h>
#include <polykern/polykern.hpp>

#include <cstdio>
#include <vector>

#include "tools/bench/jobs/meters.hpp"

namespace polykern::jobs {
namespace {

void require_first(const Tensor& result, float expected) {
  const float got = result.to_vector<float>().front();
  if (got != expected) throw Error(fmt::format("a result begins with {}, and should with {}", got, expected));
}

void measure_shapes(const Device& device) {
  constexpr int kShapes = 1000;
  const Kernel scale = device.kernel("a => 2 * a[this.thread.x]");
  const Kernel smooth = device.kernel("a => a[this.thread.x - 1] + a[this.thread.x] + a[this.thread.x + 1]");
  const Kernel shift = device.kernel("a => a[this.thread.x] - 1");
  const auto calls = [&](const Tensor& a) { return shift(smooth(scale(a))); };
  const auto ms = [&](const auto& function) {
    return elapsed_ms(device, [&] {
      for (std::size_t shape = 0; shape < kShapes; ++shape) {
        require_first(function(device.tensor(std::vector<float>(2 + shape, 1))), 3);
      }
    });
  };
  const double pipeline_ms = ms(Pipeline(calls));
  fmt::print("{} shapes through three kernels: {:.0f} ms as one pipeline, {:.0f} ms as plain calls\n", kShapes,
             pipeline_ms, ms(calls));
}

/// Step k of a chain calls kernel k modulo `kernels`, which is `formula` with its own number in it.
void measure_chain(const Device& device, std::string_view title, std::string_view formula, int steps, int kernels) {
  std::vector<Kernel> made;
  made.reserve(static_cast<std::size_t>(kernels));
  for (int k = 0; k < kernels; ++k) {
    made.push_back(device.kernel(fmt::format("a => {{ const x = this.thread.x; return {} + {}; }}", formula, k + 1)));
  }
  const Pipeline chain([&](Tensor a) {
    for (int step = 0; step < steps; ++step) a = made[static_cast<std::size_t>(step % kernels)](a);
    return a;
  });
  const Tensor zeros = device.tensor(std::vector<float>(4096));
  const double first_ms = elapsed_ms(device, [&] { chain(zeros); });
  const double later_ms = elapsed_ms(device, [&] { chain(zeros); });
  // Each formula leaves a tensor of equal numbers as it is.
  const int sum = steps / kernels * (kernels * (kernels + 1) / 2);
  require_first(chain(zeros), static_cast<float>(sum));
  fmt::print("A chain of {:4} {}, of {:4} kernels: first call {:6.0f} ms, second {:7.2f} ms, {} launches\n", steps,
             title, kernels, first_ms, later_ms, chain.launches());
  std::fflush(stdout);
}

void measure_chains(const Device& device) {
  for (const int steps : {300, 3000}) {
    for (const int kernels : {1, 10, steps})
      measure_chain(device, "element-wise steps", "Math.abs(a[x])", steps, kernels);
    for (const int kernels : {1, 10}) measure_chain(device, "stencils", "Math.max(a[x - 1], a[x + 1])", steps, kernels);
  }
}

void measure_repeat(const Device& device) {
  constexpr int kIterations = 2000;
  const Kernel advance = device.kernel("a => a[this.thread.x] + 1");
  const Kernel below = device.kernel("(a, limit) => a[0] < limit ? 1 : 0", {.output = {.x = 1}});
  const auto loop = [&](const Tensor& a, const Argument& limit) {
    return repeat({a},
                  [&](std::vector<Tensor>& state) {
                    state[0] = advance(state[0]);
                    return below(state[0], limit);
                  })
        .front();
  };
  const Tensor zeros = device.tensor(std::vector<float>(4096));
  const auto microseconds = [&](const auto& function) {
    const Work work = [&] { require_first(function(zeros, kIterations), kIterations); };
    return median_ms(device, {.warm_ms = 100, .timed_ms = 100}, 1, work) * 1000 / kIterations;
  };
  const double pipeline_us = microseconds(Pipeline(loop));
  fmt::print("An iteration of `repeat` with two small kernels: {:.1f} us in a pipeline, {:.1f} us outside one\n",
             pipeline_us, microseconds(loop));
}

}  // namespace

void measure_scaling(const Device& device, const std::string& what) {
  if (what == "shapes") return measure_shapes(device);
  if (what == "chains") return measure_chains(device);
  if (what == "repeat") return measure_repeat(device);
  throw InvalidError("--scaling takes shapes, chains or repeat");
}

}  // namespace polykern::jobs
