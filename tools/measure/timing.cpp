#include "tools/measure/timing.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include "tools/common/backends.hpp"
#include "tools/formats/json_writer.hpp"

namespace polykern::tools {

void print_json(const Timing& timing) {
  const auto rounded = [](double ms) { return std::stod(fmt::format("{:.6g}", ms)); };
  Report report{{"kernel", timing.kernel},
                {"backend", timing.backend},
                {"n", timing.n},
                {"ms", rounded(timing.ms)},
                {"first_ms", rounded(timing.first_ms)},
                {"checked", timing.checked}};
  if (timing.backend.empty()) report.erase("backend");
  fmt::print("{}\n", json_text(report));
}

int calls_per_wait(const Device& device) { return is_hardware_gpu(device) ? 10 : 1; }

double time_ms(const Device& device, int calls, const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int made = 0; made < calls; ++made) call();
  device.wait();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / calls;
}

double median_ms(const Device& device, int calls, double budget_ms, const std::function<void()>& call) {
  constexpr std::size_t kFewestTimes = 7;
  constexpr double kShortestMs = 300;
  double spent_ms = calls * time_ms(device, calls, call);
  // A GPU that was idle for a few seconds takes 0.3 s of steady work to raise its clock again, to five times the rate.
  const double warm_ms = is_hardware_gpu(device) ? 600 : 0;
  for (double warming_ms = spent_ms; warming_ms < warm_ms;) warming_ms += calls * time_ms(device, calls, call);
  std::vector<double> times;
  do {
    times.push_back(time_ms(device, calls, call));
    spent_ms += calls * times.back();
  } while (spent_ms < (times.size() < kFewestTimes ? budget_ms : kShortestMs));
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Tensor random_tensor(const Device& device, const Shape& shape, std::uint32_t seed) {
  std::mt19937 generator(seed);
  std::vector<float> numbers(shape.count());
  for (float& number : numbers) number = static_cast<float>(generator() >> 8) * 0x1p-24F;
  return device.tensor(numbers, shape);
}

}  // namespace polykern::tools
