// Every interval must hold what evaluation gives for operands inside its operands' intervals.
#include "ir/analysis/interval.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "ir/evaluate.hpp"

namespace polykern::ir {
namespace {

constexpr int kTrials = 3000;

bool holds(const Interval& interval, Constant constant) {
  const double value = constant.real();
  if (!std::isfinite(value)) return interval.non_finite;
  if (std::trunc(value) != value) return interval.fraction;
  if (value == 0) return std::signbit(value) ? interval.negative_zero : interval.zero;
  return interval.low <= value && value <= interval.high;
}

class Intervals : public testing::Test {
 protected:
  struct Operand {
    Constant value;
    Interval interval;
  };

  /// A value, in the hull of itself and up to two others.
  Operand draw(Type type) {
    Operand operand{.value = edge(type), .interval = {}};
    operand.interval = Interval::of(operand.value);
    for (auto others = random_() % 3; others > 0; --others)
      operand.interval = hull(operand.interval, Interval::of(edge(type)));
    return operand;
  }

 private:
  Constant edge(Type type) {
    constexpr std::array<double, 14> kSizes{0,  0,   1,     2,          3,      7,          31,
                                            32, 255, 65536, 0x1p31 - 1, 0x1p31, 0x1p32 - 1, INFINITY};
    const double size = kSizes.at(random_() % kSizes.size());
    return Constant::of(type, random_() % 3 == 0 ? -size : size);
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

TEST_F(Intervals, HoldEveryResult) {
  const std::vector<Op> arithmetic{Op::add, Op::sub, Op::mul, Op::div, Op::rem, Op::neg, Op::abs, Op::min, Op::max};
  const std::vector<Op> bits{Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_not, Op::shl, Op::shr, Op::clz};
  const std::vector<Op> rounding{Op::floor, Op::round, Op::sign, Op::pow};
  for (const Type type : {Type::i32, Type::u32, Type::number}) {
    std::vector<Op> ops = type == Type::number ? rounding : bits;
    ops.insert(ops.end(), arithmetic.begin(), arithmetic.end());
    for (const Op op : ops) {
      const auto count = static_cast<std::size_t>(info(op).operands);
      for (int trial = 0; trial < kTrials; ++trial) {
        const Operand a = draw(type);
        const Operand b = draw(type);
        const std::array values{a.value, b.value};
        const std::array intervals{a.interval, b.interval};
        ASSERT_TRUE(holds(transfer(op, type, std::span(intervals).first(count)),
                          evaluate(op, type, std::span(values).first(count))))
            << info(op).name << " of " << name_of(type) << " " << a.value.real() << ", " << b.value.real();
      }
    }
  }
}

TEST_F(Intervals, HoldEveryRoundedQuotient) {
  for (const Op op : {Op::floor, Op::ceil, Op::trunc}) {
    for (int trial = 0; trial < kTrials; ++trial) {
      const Operand a = draw(Type::number);
      const Operand b = draw(Type::number);
      const Constant quotient = Constant::of(Type::f64, a.value.real() / b.value.real());
      ASSERT_TRUE(holds(rounded_quotient(op, a.interval, b.interval), evaluate(op, Type::f64, {&quotient, 1})))
          << info(op).name << " of " << a.value.real() << " / " << b.value.real();
    }
  }
}

TEST_F(Intervals, KeepTheOperandsThatGaveAComparisonItsOutcome) {
  for (const Op op : {Op::eq, Op::ne, Op::lt, Op::le}) {
    for (int trial = 0; trial < kTrials; ++trial) {
      Operand a = draw(Type::number);
      Operand b = draw(Type::number);
      const bool outcome = evaluate(op, Type::boolean, std::array{a.value, b.value}).bits != 0;
      assume_comparison(op, outcome, a.interval, b.interval);
      ASSERT_TRUE(holds(a.interval, a.value) && holds(b.interval, b.value))
          << info(op).name << " of " << a.value.real() << ", " << b.value.real();
    }
  }
}

}  // namespace
}  // namespace polykern::ir
