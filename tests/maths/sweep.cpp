// Holds each `Math` function on one backend against the C library in double, and prints its worst error.
#include <fmt/format.h>
#include <polykern/polykern.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "tests/maths/arguments.hpp"
#include "tools/common/backends.hpp"

namespace polykern::test {
namespace {

constexpr const char* kUsage = "usage: maths_sweep BACKEND f32|f32-precision|f64 POINTS [OPTION=VALUE]...\n";
constexpr double kWrong = std::numeric_limits<double>::infinity();

template <typename Real>
class Judge {
 public:
  using Limits = std::numeric_limits<Real>;

  explicit Judge(const MathFunction& function) : function_(function) {}

  [[nodiscard]] double bound() const {
    if (function_.promise == Promise::exact) return 0;
    if (function_.promise == Promise::two_ulp) return 2 * Limits::epsilon();
    return sizeof(Real) == 4 ? 1e-5 : 1e-12;
  }

  /// A subnormal argument may count as 0, and so may what it gives.
  [[nodiscard]] double error(double a, double b, double got) const {
    const double as_given = error_at(a, b, got);
    if (!is_subnormal(a) && !is_subnormal(b)) return as_given;
    const double seen = flushed(got);
    return std::min({as_given, error_at(flushed(a), b, seen), error_at(a, flushed(b), seen),
                     error_at(flushed(a), flushed(b), seen)});
  }

 private:
  static bool is_subnormal(double value) { return value != 0 && std::abs(value) < Limits::min(); }
  static double flushed(double value) { return is_subnormal(value) ? std::copysign(0, value) : value; }
  static bool is_special(double value) { return value == 0 || !std::isfinite(value); }

  [[nodiscard]] double error_at(double a, double b, double got) const {
    const double want = function_.value(a, b);
    if (std::isnan(want) || std::isnan(got)) return std::isnan(want) == std::isnan(got) ? 0 : kWrong;
    if (is_subnormal(want) && std::abs(got) <= Limits::min()) return 0;
    if (got == want && std::signbit(got) == std::signbit(want)) return 0;
    const bool fits = static_cast<Real>(want) == want && !is_subnormal(a);
    const bool promised = function_.is_exact != nullptr && !is_special(want) && function_.is_exact(a, b, want);
    if (function_.promise == Promise::exact || (fits && (promised || is_special(a)))) return kWrong;
    // A result within the bound of the largest number may overflow, and one just past it may not.
    const auto capped = [](double value) { return std::clamp<double>(value, -Limits::max(), Limits::max()); };
    const double least = function_.promise == Promise::two_ulp ? Limits::min() : 1;
    const double scale = std::max(least, std::abs(capped(want)));
    if (std::isinf(got)) return std::abs(capped(got) - capped(want)) / scale;
    return std::abs(got - want) / scale;
  }

  const MathFunction& function_;
};

/// Says whether every function keeps its promise.
template <typename Real>
bool sweep(const Device& device, const Settings& settings, std::size_t count) {
  bool kept = true;
  for (const MathFunction& function : math_functions()) {
    const auto [a, b] = points_for<Real>(function, count);
    const std::string source = fmt::format(
        "function (first, second) {{ const a = first[this.thread.x], b = second[this.thread.x]; return {}; }}",
        function.text);
    const Tensor result = device.kernel(source, settings)(device.tensor(a), device.tensor(b));
    const std::vector<Real> got = result.to_vector<Real>();
    const Judge<Real> judge(function);
    double worst = 0;
    std::size_t place = 0;
    std::size_t beyond = 0;
    for (std::size_t index = 0; index < a.size(); ++index) {
      const double error = judge.error(a[index], b[index], got.at(index));
      if (error > judge.bound()) ++beyond;
      if (error > worst) std::tie(worst, place) = std::pair(error, index);
    }
    fmt::print("{:<22}{:.1e}", function.text, worst);
    if (beyond > 0) {
      fmt::print("  FAILED at {} of {} points: a = {}, b = {} gives {}, not {}", beyond, a.size(), a[place], b[place],
                 got[place], function.value(a[place], b[place]));
    }
    fmt::print("\n");
    kept = kept && beyond == 0;
  }
  return kept;
}

int run(const std::vector<std::string>& words) {
  if (words.size() < 3 || (words[1] != "f32" && words[1] != "f32-precision" && words[1] != "f64")) {
    fmt::print(stderr, kUsage);
    return 2;
  }
  DeviceOptions options{.backend = words[0]};
  for (const std::string& option : std::span(words).subspan(3)) {
    const std::size_t equals = option.find('=');
    options.backend_options[tools::backend_name(words[0])][option.substr(0, equals)] = option.substr(equals + 1);
  }
  const Device device(options);
  const std::size_t count = std::max(std::stoul(words[2]), 1UL);
  fmt::print("{} on {}\n", words[1], tools::selected_device(device).name);
  const bool kept =
      words[1] == "f64"
          ? sweep<double>(device, {.precision = Precision::double_}, count)
          : sweep<float>(device, {.tactic = words[1] == "f32" ? Tactic::balanced : Tactic::precision}, count);
  return kept ? 0 : 1;
}

}  // namespace
}  // namespace polykern::test

int main(int argc, char** argv) {
  try {
    return polykern::test::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "maths_sweep: %s\n", error.what());
    return 1;
  }
}
