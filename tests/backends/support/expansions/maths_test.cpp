// Sweeps of the float operations that are expanded for GPUs, over far more operands than the special cases.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "ir/builder.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Op;
using Numbers = std::vector<double>;

constexpr std::size_t kCount = 8000;
constexpr Tolerance kPromised{.relative = 1e-5, .floor = 1};

Numbers draw(const std::function<double(std::mt19937_64&)>& one, unsigned seed) {
  std::mt19937_64 generator(seed);
  Numbers numbers(kCount);
  for (double& number : numbers) number = one(generator);
  return numbers;
}

Numbers between(double low, double high, unsigned seed = 1) {
  return draw(std::uniform_real_distribution(low, high), seed);
}

/// Of both signs, with evenly spread exponents.
Numbers magnitudes(double lowest, double highest, unsigned seed = 1) {
  return draw(
      [&](std::mt19937_64& generator) {
        const double size = std::exp2(std::uniform_real_distribution(lowest, highest)(generator));
        return generator() % 2 == 0 ? size : -size;
      },
      seed);
}

Numbers combined(Numbers first, const Numbers& second, const std::function<double(double, double)>& combine) {
  std::ranges::transform(first, second, first.begin(), combine);
  return first;
}

Numbers floored(const Numbers& numbers) {
  return combined(numbers, numbers, [](double number, double) { return std::floor(number); });
}

/// An operand of one number is a constant.
Trial sweep(Op op, const std::vector<Numbers>& operands, Element element = Element::f32) {
  Call call{.grid = {kCount, 1, 1}};
  for (const Numbers& operand : operands) call.inputs.push_back(Array::of(element, operand));
  ir::Builder b(outline_for(call, {{element}}));
  std::vector<ir::Value> values;
  values.reserve(operands.size());
  for (std::uint32_t index = 0; index < operands.size(); ++index) {
    values.push_back(operands[index].size() == 1 ? b.constant(value_type(element), operands[index][0])
                                                 : b.read(index, {b.cell(0)}));
  }
  b.emit(0, 0, b.apply(op, values));
  return {std::move(b).finish(), std::move(call)};
}

TEST_P(Backend, FunctionsOfOneNumberKeepTheirAccuracyOverTheWholeRange) {
  for (const Op op : {Op::cbrt, Op::exp, Op::expm1, Op::log, Op::log1p, Op::log2, Op::log10, Op::asin, Op::acos,
                      Op::atan, Op::sinh, Op::cosh, Op::tanh, Op::asinh, Op::acosh, Op::atanh}) {
    const PluginDevice::Program program = device().compile(sweep(op, {between(0, 1)}).kernel);
    for (const Numbers& operand :
         {between(-1.01, 1.01), between(0.999, 1.001), between(-90, 90), magnitudes(-126, 128)}) {
      const Trial trial = sweep(op, {operand});
      EXPECT_TRUE(agrees(program, trial.kernel, trial.call, kPromised));
    }
  }
}

TEST_P(Backend, FunctionsThatPassThroughZeroKeepTheirDigitsNearIt) {
  for (const Op op :
       {Op::expm1, Op::log1p, Op::sin, Op::tan, Op::asin, Op::atan, Op::sinh, Op::tanh, Op::asinh, Op::atanh}) {
    EXPECT_TRUE(agrees(sweep(op, {magnitudes(-100, -1)}), {.relative = 1e-5}));
  }
}

TEST_P(Backend, TrigonometryHoldsUpToTenThousandAndBesideEveryPole) {
  Numbers quarter_turns(kCount);
  for (std::size_t index = 0; index < kCount; ++index) {
    quarter_turns[index] = static_cast<double>(index % 6366) * std::numbers::pi / 2;
  }
  for (const Op op : {Op::sin, Op::cos, Op::tan}) {
    for (const Numbers& angles : {between(-7, 7), between(-1e4, 1e4), quarter_turns}) {
      EXPECT_TRUE(agrees(sweep(op, {angles}), kPromised));
    }
  }
}

TEST_P(Backend, AnglesAndLengthsHoldForLegsOfAnySize) {
  for (const Op op : {Op::atan2, Op::hypot}) {
    for (const auto& [low, high] : {std::pair{-126, 128}, {-126, -120}, {-3, 3}, {120, 128}}) {
      EXPECT_TRUE(agrees(sweep(op, {magnitudes(low, high), magnitudes(low, high, 2)}), kPromised));
    }
  }
}

TEST_P(Backend, PowersHoldUpToOverflow) {
  const auto to_reach = [](double base, double log) { return log / std::log2(std::abs(base)); };
  for (const Numbers& bases : {magnitudes(-126, 128), between(0.5, 2), between(0.9999, 1.0001)}) {
    EXPECT_TRUE(agrees(sweep(Op::pow, {bases, combined(bases, between(-140, 140, 2), to_reach)}), kPromised));
  }
  EXPECT_TRUE(agrees(sweep(Op::pow, {magnitudes(-10, 10), floored(between(-40, 40, 2))}), kPromised));
  for (const double exponent : {-2.0, 0.5, 2.2, 7.0}) {
    EXPECT_TRUE(agrees(sweep(Op::pow, {magnitudes(-70, 70), {exponent}}), kPromised));
  }
  EXPECT_TRUE(agrees(sweep(Op::pow, {{-2}, floored(between(-126, 140))})));
}

/// Relative to the result itself, which is more than is promised.
constexpr Tolerance kPromisedInF64{.relative = 1e-13};

/// An equal share of each list.
Numbers mixed(const std::vector<Numbers>& lists) {
  Numbers numbers(kCount);
  for (std::size_t index = 0; index < kCount; ++index) numbers[index] = lists[index % lists.size()][index];
  return numbers;
}

TEST_P(Backend, FunctionsOfOneF64KeepTheirDigitsOverTheWholeRange) {
  if (!must_run(ir::Type::f64)) GTEST_SKIP() << "the backend has no f64";
  const Numbers operands = mixed({between(-1.01, 1.01), between(0.999, 1.001), between(-25, 25), between(-750, 750),
                                  magnitudes(-60, 60), magnitudes(-1022, 1024)});
  for (const Op op : {Op::cbrt, Op::exp, Op::expm1, Op::log, Op::log1p, Op::log2, Op::log10, Op::asin, Op::acos,
                      Op::atan, Op::sinh, Op::cosh, Op::tanh, Op::asinh, Op::acosh, Op::atanh}) {
    EXPECT_TRUE(agrees(sweep(op, {operands}, Element::f64), kPromisedInF64));
  }
}

TEST_P(Backend, TrigonometryInF64HoldsForEveryAngleAndBesideEveryPole) {
  if (!must_run(ir::Type::f64)) GTEST_SKIP() << "the backend has no f64";
  const Numbers quarter_turns =
      combined(floored(magnitudes(0, 40)), Numbers(kCount, std::numbers::pi / 2), std::multiplies());
  Numbers angles = mixed({between(-7, 7), magnitudes(15, 25), magnitudes(-1022, 1024), quarter_turns});
  // Of all doubles, this is the nearest to a multiple of pi/2.
  angles.front() = 6381956970095103 * 0x1p797;
  for (const Op op : {Op::sin, Op::cos, Op::tan})
    EXPECT_TRUE(agrees(sweep(op, {angles}, Element::f64), kPromisedInF64));
}

TEST_P(Backend, FunctionsOfTwoF64KeepTheirDigitsOverTheWholeRange) {
  if (!must_run(ir::Type::f64)) GTEST_SKIP() << "the backend has no f64";
  const auto legs = [](unsigned seed) {
    return mixed({magnitudes(-1022, 1024, seed), magnitudes(-1022, -1016, seed), magnitudes(-3, 3, seed),
                  magnitudes(1016, 1024, seed)});
  };
  for (const Op op : {Op::atan2, Op::hypot})
    EXPECT_TRUE(agrees(sweep(op, {legs(1), legs(2)}, Element::f64), kPromisedInF64));

  const Numbers bases = mixed({magnitudes(-1022, 1024), between(0.5, 2), between(1 - 1e-9, 1 + 1e-9)});
  const auto to_reach = [](double base, double log) { return log / std::log2(std::abs(base)); };
  EXPECT_TRUE(agrees(sweep(Op::pow, {bases, combined(bases, between(-1100, 1100, 2), to_reach)}, Element::f64),
                     kPromisedInF64));
  EXPECT_TRUE(
      agrees(sweep(Op::pow, {magnitudes(-20, 20), floored(between(-80, 80, 2))}, Element::f64), kPromisedInF64));
}

TEST_P(Backend, TheLogarithmOfAPowerOfTenIsWhole) {
  const Numbers exponents = floored(between(0, 11));
  const Trial trial =
      sweep(Op::log10, {combined(exponents, exponents, [](double n, double) { return std::pow(10, n); })});
  EXPECT_EQ(device().run(trial.kernel, trial.call)[0].values(), exponents);
}

/// Whole numbers of at most 12 bits, times powers of two: any two multiply exactly.
Numbers short_numbers(double lowest, double highest, unsigned seed) {
  return combined(floored(between(2048, 4096, seed)), floored(between(lowest, highest, seed + 10)),
                  [](double digits, double exponent) { return digits * std::exp2(exponent - 11); });
}

TEST_P(Backend, QuotientsAndRootsThatFitAreExactAtBothEndsOfTheRange) {
  for (const auto& [divisor, quotient] :
       {std::pair{-5, -5}, {-126, 0}, {-126, 120}, {0, -125}, {123, -125}, {123, -6}, {-6, 123}}) {
    const Numbers divisors = short_numbers(divisor, divisor + 5, 1);
    const Numbers quotients = short_numbers(quotient, quotient + 3, 2);
    EXPECT_TRUE(agrees(sweep(Op::div, {combined(divisors, quotients, std::multiplies()), divisors})));
  }
  for (const double divisor : {3.0, -7.0, 255.0, 1000.0, 3 * 0x1p-100}) {
    const Numbers quotients = short_numbers(divisor < 1e-9 && divisor > 0 ? -20 : -125, 115, 2);
    EXPECT_TRUE(agrees(sweep(Op::div, {combined(Numbers(kCount, divisor), quotients, std::multiplies()), {divisor}})));
  }
  const Numbers roots = short_numbers(-63, 64, 1);
  EXPECT_TRUE(agrees(sweep(Op::sqrt, {combined(roots, roots, std::multiplies())})));
}

TEST_P(Backend, OtherQuotientsAndRootsAreWithinAnUlp) {
  EXPECT_TRUE(agrees(sweep(Op::div, {magnitudes(-126, 128), magnitudes(-126, 128, 2)}), {.relative = FLT_EPSILON}));
  EXPECT_TRUE(agrees(sweep(Op::div, {{1}, magnitudes(-126, 128)}), {.relative = FLT_EPSILON}));
  EXPECT_TRUE(agrees(sweep(Op::div, {magnitudes(-126, 128), {0.3}}), {.relative = FLT_EPSILON}));
  EXPECT_TRUE(agrees(sweep(Op::sqrt, {magnitudes(-126, 128)}), {.relative = FLT_EPSILON}));
}

TEST_P(Backend, QuotientsInF64AreWithinAnUlp) {
  if (!must_run(ir::Type::f64)) GTEST_SKIP() << "the backend has no f64";
  EXPECT_TRUE(agrees(sweep(Op::div, {magnitudes(-1022, 1024), magnitudes(-1022, 1024, 2)}, Element::f64),
                     {.relative = DBL_EPSILON}));
}

TEST_P(Backend, RemaindersAreExactWhateverTheQuotient) {
  for (const auto& [element, end] : {std::pair{Element::f32, 128}, {Element::f64, 1024}}) {
    if (!must_run(value_type(element))) continue;
    EXPECT_TRUE(agrees(sweep(Op::rem, {magnitudes(2 - end, end), magnitudes(2 - end, end, 2)}, element)));
    EXPECT_TRUE(agrees(sweep(Op::rem, {magnitudes(-5, 60), magnitudes(-5, 5, 2)}, element)));
    EXPECT_TRUE(agrees(sweep(Op::rem, {magnitudes(end - 4, end), magnitudes(end - 40, end, 2)}, element)));
    // Just below and above whole multiples, where a rounded quotient is one too many.
    const Numbers divisors = between(0.1, 10);
    const Numbers multiples = combined(divisors, floored(magnitudes(0, 30, 2)), std::multiplies());
    EXPECT_TRUE(agrees(sweep(Op::rem, {multiples, divisors}, element)));
  }
}

TEST_P(Backend, RemaindersByConstantsAreExact) {
  for (const double divisor : {1.0, -3.0, 360.0, 32749.0, 32768.0, -0x1p40, 2.5}) {
    Numbers dividends = magnitudes(-126, 128);
    std::ranges::copy_n(magnitudes(-3, 30).begin(), kCount / 2, dividends.begin());
    EXPECT_TRUE(agrees(sweep(Op::rem, {dividends, {divisor}})));
  }
  if (!must_run(ir::Type::f64)) return;
  EXPECT_TRUE(agrees(sweep(Op::rem, {magnitudes(-1022, 1024), {2.0}}, Element::f64)));
  EXPECT_TRUE(agrees(sweep(Op::rem, {magnitudes(-3, 60), {-8.0}}, Element::f64)));
}

TEST_P(Backend, AFusedProductRoundsOnceEvenBesideATie) {
  if (!must_run(Op::fma, ir::Type::f32)) GTEST_SKIP() << "the backend has no fma that rounds once";
  const Numbers factors =
      combined(floored(between(2048, 4096)), Numbers(kCount, 1), [](double n, double) { return 2 * n + 1; });
  EXPECT_TRUE(agrees(sweep(Op::fma, {factors, {4097}, magnitudes(-60, 2)})));
}

}  // namespace
}  // namespace polykern::test
