// Programs that round otherwise, trap, or flush subnormal numbers to zero.
#include <oneapi/tbb/parallel_for.h>
#include <polykern/polykern.hpp>

#include <atomic>
#include <cfenv>
#include <cmath>
#include <limits>
#include <thread>

#include "tests/host/scenarios.hpp"

namespace polykern::host {
namespace {

using Bytes = std::vector<std::byte>;
using Doubles = std::vector<double>;

/// As the start-up code of a program that is linked with -ffast-math does.
void flush_to_zero() {
#ifdef __SSE__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040U);
#elif defined(__aarch64__)
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | (1U << 24U)));
#endif
}

/// The rounding, the traps and the flags, and whether half of the least normal number is 0.
std::array<int, 4> float_state() {
  std::array state{std::fegetround(), fegetexcept(), std::fetestexcept(FE_ALL_EXCEPT), 0};
  std::fenv_t environment;
  std::feholdexcept(&environment);
  const volatile float least = std::numeric_limits<float>::min();
  const volatile float half = least / 2;
  state.back() = half == 0 ? 1 : 0;
  std::fesetenv(&environment);
  return state;
}

Bytes bytes_of(const Tensor& tensor) {
  Bytes bytes(tensor.shape().count() * size_of(tensor.dtype()));
  tensor.read_bytes(bytes);
  return bytes;
}

Bytes bytes_of(std::string_view text) {
  const std::span bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

constexpr auto kWaves = "() => Math.sin(this.thread.x * 0.1) / 3 + 1 / 3 + Math.exp(0.7)";
constexpr int kWaveCells = 12'000;

/// Results from each part of the library. This function itself does no arithmetic.
std::vector<Bytes> results(const std::string& backend) {
  const Device device({.backend = backend});
  const Kernel waves = device.kernel(kWaves, {.output = {.x = kWaveCells}});
  const Kernel special =
      device.kernel("a => [a[0] / a[1], Math.sqrt(-a[0]), a[2] * a[2], 0 / 0, 1e30 * 1e30]", {.output = {.x = 1}});
  const Kernel traced = device.kernel(
      [](Thread thread, const In<float, 1>& a, const Float& k) { return (a[thread.x] * k) + (Float(0.1) / 3); });
  const Pipeline chain([&](const Tensor& a, const Argument& k) { return traced(traced(a, k), k); });
  const Tensor rounded = device.tensor(Floats{0, 0, 0, 0});
  rounded.write(Doubles{0.1, -0.7, 1e-40, 1e300});
  const Tensor numbers = device.tensor(Floats{0.1F, 0.7F, 1.3F});
  const Doubles widened = rounded.to_vector<double>();
  return {bytes_of(waves()),
          bytes_of(special(Floats{1, 0, 1e30F})),
          bytes_of(traced(numbers, 0.3)),
          bytes_of(chain(numbers, 0.7)),
          bytes_of(rounded),
          bytes_of(device.tensor(widened)),
          bytes_of(waves.export_code("cpp", {})),
          waves.save({}),
          bytes_of(to_string(special(Floats{1, 0, 1e30F})) + to_string(rounded)),
          bytes_of(traced(Doubles{0.1, 1e-40, 1e300}, 33554432.5)),
          bytes_of(affine(1e-40F, Device({.backend = "reference"}).tensor(Doubles{1}), 0)),
          bytes_of(to_string(affine(std::numeric_limits<double>::quiet_NaN(), numbers, 0))),
          bytes_of(histogram(numbers, {.bins = 3, .low = 0.1, .high = 1.3})),
          bytes_of(sum(affine(3, device.tensor(std::vector{1, 1 << 30}), 1))),
          bytes_of(standardize(numbers, 0.1, 0.7)),
          bytes_of(mean(sort(scan(numbers)))),
          bytes_of(reduce(numbers, device.kernel("(a, b) => a * b * (1 / 3 * 3)")))};
}

}  // namespace

void float_modes(const std::string& backend) {
  const std::vector<std::function<void()>> modes{
      // The drivers and their threads start under the first.
      [] { std::fesetround(FE_UPWARD), flush_to_zero(), feenableexcept(FE_ALL_EXCEPT); },
      [] { std::fesetround(FE_DOWNWARD), std::feraiseexcept(FE_DIVBYZERO); }, [] { std::fesetround(FE_TOWARDZERO); },
      [] {}};
  std::vector<std::vector<Bytes>> all;
  for (const auto& set_mode : modes) {
    std::fesetenv(FE_DFL_ENV);
    set_mode();
    const std::array state = float_state();
    all.push_back(results(backend));
    const auto look = [&] { return float_state() == state ? 1.0 : 0.0; };
    const Kernel live = Device({.backend = backend}).kernel("a => a[0] + look()", {.live_values = {{"look", look}}});
    require(live(Floats{0}).item<int>() == 1, "a live value sees the program's mode");
    require(float_state() == state, "the program's mode and flags are left alone");
  }
  for (const std::vector<Bytes>& some : all) {
    for (std::size_t index = 0; index < some.size(); ++index)
      require(some[index] == all.back()[index], "result " + std::to_string(index) + " is that of the default mode");
  }
  // The threads that started under the first mode served the last too, so arithmetic is the judge of them.
  const Kernel waves = Device({.backend = backend}).kernel(kWaves, {.output = {.x = kWaveCells}});
  for (float x = 0; const float value : waves().to_vector<float>()) {
    const double expected = (std::sin(static_cast<double>(x++ * 0.1F)) / 3) + (1.0 / 3) + std::exp(0.7);
    require(std::abs(value - expected) < 1e-5, "a sine is right");
  }
}

void shared_tbb(const std::string& backend) {
  const Kernel alone = Device({.backend = backend, .backend_options = {{backend, {{"threads", "1"}}}}})
                           .kernel(kWaves, {.output = {.x = 200 * kWaveCells}});
  const Bytes expected = bytes_of(alone());
  std::fesetround(FE_UPWARD);
  const auto round_upward_in_tasks = [] {
    std::atomic<bool> all = true;
    tbb::parallel_for(0, 200, [&](int /*task*/) {
      if (std::fegetround() != FE_UPWARD) all = false;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    });
    return all.load();
  };
  require(round_upward_in_tasks(), "the program's tasks have its mode");
  const Kernel shared = Device({.backend = backend}).kernel(kWaves, {.output = {.x = 200 * kWaveCells}});
  for (int call = 0; call < 5; ++call)
    require(bytes_of(shared()) == expected, "the program's threads give the results of the default mode");
  require(round_upward_in_tasks(), "the program's tasks still have its mode");
}

}  // namespace polykern::host
