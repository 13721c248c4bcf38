#include "tests/maths/arguments.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <utility>

namespace polykern::test {
namespace {

template <typename Real>
class Collector {
 public:
  using Limits = std::numeric_limits<Real>;

  void add_special_pairs() {
    std::vector<double> values{NAN};
    for (const double size : std::initializer_list<double>{0, 0.5, 1, 1.5, 2, 2.5, 3, 10, 0x1p23 + 1, 0x1p24, 0x1p31,
                                                           0x1p32, 0x1p52 + 1, 0x1.4p-140, Limits::min() / 3,
                                                           Limits::min(), Limits::max(), Limits::infinity()}) {
      values.insert(values.end(), {size, -size});
    }
    for (const double a : values) {
      for (const double b : values) add(a, b);
    }
  }

  /// Squares, cubes, whole powers and whole quotients.
  void add_exact_cases() {
    for (int step = 1; step <= 4096; ++step) {
      const double whole = step;
      add(whole * whole, whole);
      if (step <= 256) add(-whole * whole * whole, whole);
    }
    for (int quarters = -48; quarters <= 48; ++quarters) {
      for (int exponent = -20; exponent <= 40; ++exponent) add(quarters / 4.0, exponent);
    }
  }

  void add_edges() {
    for (int exponent = Limits::min_exponent - 1; exponent < Limits::max_exponent; ++exponent) {
      add_around(std::ldexp(1, exponent), 1);
      add(2, exponent);
    }
    const double overflow = std::log(static_cast<double>(Limits::max()));
    for (const double edge : {0.5, 1.0, overflow, overflow + std::numbers::ln2, overflow / std::numbers::ln10})
      add_around(edge, 64);
  }

  /// Beside a multiple of pi/2, a tangent shows every error in the reduction of its angle.
  void add_quarter_turns() {
    for (int quarter = 1; quarter <= 1 << 13; ++quarter) add_around(quarter * std::numbers::pi / 2, 1);
    for (int exponent = 0; exponent < std::numeric_limits<float>::max_exponent; ++exponent) {
      // Euclid's algorithm finds the multiples of a float's last place that come ever closer to a quarter turn.
      const double unit = std::ldexp(1, exponent - (std::numeric_limits<float>::digits - 1));
      const auto distance = [&](double count) { return std::abs(std::atan(std::tan(2 * count * unit))); };
      for (double before = 0, count = 1, gap = std::numbers::pi; count < 0x1p24;) {
        add_around(count * unit, 0);
        const double next = before + (std::floor(gap / distance(count)) * count);
        gap = distance(count);
        before = std::exchange(count, next);
      }
    }
  }

  void add_spread(double reach, std::size_t count) {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    const auto any = [&] { return std::bit_cast<Real>(static_cast<Bits>(random_())); };
    const std::uint64_t stride = std::numeric_limits<Bits>::max() / count;
    for (std::size_t step = 0; step < count; ++step) {
      const auto a = std::bit_cast<Real>(static_cast<Bits>((step * stride) + (random_() % stride)));
      // An exponent that takes a power anywhere in the type's range, a leg of like size, or anything.
      const double exponent = within(1.1 * Limits::max_exponent) / std::log2(std::abs(a));
      const std::array<double, 4> seconds{exponent, std::round(exponent), a * within(3), any()};
      add(a, seconds.at(step % seconds.size()));
      add(within(step % 2 == 0 ? reach : std::min(reach, 4.0)),
          step % 3 == 0 ? std::round(within(reach)) : within(reach));
      if (step % 8 != 0) continue;
      const auto near_one = static_cast<Real>(1 + (within(1) * std::exp2(-std::abs(within(Limits::digits)))));
      add(near_one, within(Limits::max_exponent) / std::log2(near_one));
    }
  }

  Points<Real> points;

 private:
  void add(double a, double b) {
    points.a.push_back(static_cast<Real>(a));
    points.b.push_back(static_cast<Real>(b));
  }

  void add_around(double place, int neighbours) {
    auto a = static_cast<Real>(place);
    for (int step = 0; step < neighbours; ++step) a = std::nextafter(a, Real{0});
    for (int step = -neighbours; step <= neighbours; ++step, a = std::nextafter(a, Limits::infinity())) {
      add(a, within(4));
      add(-a, std::round(within(4)));
    }
  }

  double within(double reach) { return std::uniform_real_distribution(-reach, reach)(random_); }

  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

}  // namespace

template <typename Real>
Points<Real> points_for(const MathFunction& function, std::size_t count) {
  Collector<Real> collector;
  collector.add_special_pairs();
  collector.add_exact_cases();
  collector.add_edges();
  if (function.promise == Promise::periodic) collector.add_quarter_turns();
  collector.add_spread(function.reach, (count + 1) / 2);
  return std::move(collector.points);
}

template Points<float> points_for(const MathFunction&, std::size_t);
template Points<double> points_for(const MathFunction&, std::size_t);

}  // namespace polykern::test
