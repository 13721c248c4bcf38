// Every computing operation, for every type that it takes, over the values where implementations part ways.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <limits>

#include "ir/builder.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
const std::vector<Type> kNumericTypes{Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, Type::f64};
const std::vector<Type> kFloatTypes{Type::f32, Type::f64};

std::vector<ir::Constant> awkward_values(Type type, double limit) {
  if (type == Type::boolean) return {{type, 0}, {type, 1}};
  std::vector<ir::Constant> values;
  if (ir::is_integer(type)) {
    for (const std::int64_t size : {1L, 2L, 3L, 7L, 31L, 32L, 33L, 63L, 64L, 255L, 46341L, (1L << 24) + 1,
                                    (1L << 31) - 1, 1L << 31, (1L << 32) + 5, (1L << 53) + 1, INT64_MAX}) {
      for (const std::int64_t value : {size, -size}) values.push_back(ir::Constant::of_integer(type, value));
    }
    for (const std::int64_t value : {0L, INT64_MIN}) values.push_back(ir::Constant::of_integer(type, value));
    return values;
  }
  const bool single = type == Type::f32;
  for (const double size : {0.0,
                            single ? FLT_MIN : DBL_MIN,
                            1e-10,
                            0.1,
                            single ? 0.5 - 0x1p-25 : 0.5 - 0x1p-54,
                            0.5,
                            0.999,
                            1.0,
                            1.5,
                            2.0,
                            2.5,
                            3.0,
                            7.0,
                            10.0,
                            89.0,
                            710.0,
                            9999.5,
                            0x1p23 + 1,
                            0x1p24 - 1,
                            0x1p31 - 128,
                            0x1p31,
                            0x1p32 - 256,
                            0x1p32 + 512,
                            0x1p52 + 1,
                            0x1p63,
                            3e25,
                            single ? FLT_MAX : DBL_MAX,
                            kInfinity}) {
    if (size > limit && size != kInfinity) continue;
    for (const double value : {size, -size}) values.push_back(ir::Constant::of(type, value));
  }
  values.push_back(ir::Constant::of(type, std::nan("")));
  return values;
}

/// The two halves of each value's bits.
Array as_words(const std::vector<ir::Constant>& values) {
  std::vector<double> words;
  for (const ir::Constant& value : values) {
    words.push_back(static_cast<double>(value.bits & UINT32_MAX));
    words.push_back(static_cast<double>(value.bits >> 32U));
  }
  Array array = Array::of(Element::u32, words);
  array.shape = {std::ssize(values), 2};
  return array;
}

Value read_words(ir::Builder& b, Type type, Value index) {
  const Value low = b.read(0, {index, b.i32(0)});
  if (type == Type::boolean) return b.apply(Op::ne, {low, b.u32(0)});
  if (type == Type::f32) return b.cast(Op::bitcast, type, low);
  if (type == Type::i32 || type == Type::u32) return b.convert(type, low);
  const Value high = b.convert(Type::i64, b.read(0, {index, b.i32(1)}));
  const Value whole =
      b.apply(Op::bit_or, {b.apply(Op::shl, {high, b.constant(Type::i64, 32)}), b.convert(Type::i64, low)});
  return type == Type::f64 ? b.cast(Op::bitcast, type, whole) : b.convert(type, whole);
}

/// Makes the values the components of the only output.
void emit_all(ir::Builder& b, const std::vector<Value>& results) {
  std::vector<Value> parts;
  parts.reserve(results.size());
  for (const Value result : results) {
    parts.push_back(result.type == Type::boolean ? b.select(result, b.i32(1), b.i32(0)) : result);
  }
  const Element element = *element_holding(parts.front().type);
  b.outline().outputs = {{element, {static_cast<std::uint32_t>(parts.size())}}};
  for (std::uint32_t component = 0; component < parts.size(); ++component) b.emit(0, component, parts[component]);
}

/// Applies the operation to every pair of awkward values. An operand varies along x, along y alone, or is a
/// constant, since a backend may treat each kind in its own way.
Trial every_pair(Op op, Type type, Type result = Type::none, double limit = kInfinity) {
  const std::vector<ir::Constant> values = awkward_values(type, limit);
  const auto count = static_cast<std::int32_t>(values.size());
  const int arity = ir::info(op).operands;
  Call call{.grid = {count, count, 1}, .inputs = {as_words(values)}};
  ir::Builder b(outline_for(call, {}));
  const Value across = read_words(b, type, b.cell(0));
  const Value down = read_words(b, type, b.cell(1));
  const Value diagonal =
      read_words(b, type, b.apply(Op::rem, {b.apply(Op::add, {b.cell(0), b.cell(1)}), b.i32(count)}));

  std::vector<std::pair<Value, Value>> pairs{{across, down}, {down, across}};
  if (arity > 1) {
    pairs.insert(pairs.end(), {{across, diagonal}, {down, down}});
    for (const double constant : {0.0, -0.0, -1.0, 2.0, 7.0}) pairs.emplace_back(across, b.constant(type, constant));
  }
  std::vector<Value> results;
  for (const auto& [first, second] : pairs) {
    std::vector<Value> operands{first, second, diagonal};
    operands.resize(static_cast<std::size_t>(arity));
    if (op == Op::select) {
      results.push_back(b.select(b.apply(Op::lt, {b.cell(0), b.cell(1)}), first, second));
    } else {
      results.push_back(result == Type::none ? b.apply(op, operands) : b.cast(op, result, first));
    }
  }
  emit_all(b, results);
  return {std::move(b).finish(), std::move(call)};
}

TEST_P(Backend, ExactOperationsMatchTheInterpreterToTheBit) {
  for (const Op op :
       {Op::add,    Op::sub,     Op::mul,     Op::rem,  Op::neg,   Op::abs,   Op::min,    Op::max,  Op::bit_and,
        Op::bit_or, Op::bit_xor, Op::bit_not, Op::shl,  Op::shr,   Op::clz,   Op::eq,     Op::ne,   Op::lt,
        Op::le,     Op::select,  Op::floor,   Op::ceil, Op::trunc, Op::round, Op::fround, Op::sign, Op::fma}) {
    for (const Type type : {Type::boolean, Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, Type::f64}) {
      if (!ir::info(op).accepts(type) || !must_run(op, type)) continue;
      EXPECT_TRUE(agrees(every_pair(op, type)));
    }
  }
}

TEST_P(Backend, IntegerDivisionNeverTraps) {
  for (const Type type : {Type::i32, Type::u32, Type::i64, Type::u64}) {
    if (!must_run(type)) continue;
    EXPECT_TRUE(agrees(every_pair(Op::div, type)));
  }
}

TEST_P(Backend, QuotientsAndRootsAreWithinRounding) {
  for (const Op op : {Op::div, Op::sqrt, Op::rsqrt}) {
    EXPECT_TRUE(agrees(every_pair(op, Type::f32), {.relative = 3 * FLT_EPSILON}));
    if (!must_run(Type::f64)) continue;
    EXPECT_TRUE(agrees(every_pair(op, Type::f64), {.relative = 3 * DBL_EPSILON}));
  }
}

TEST_P(Backend, ConversionsWrapRoundAndSaturate) {
  for (const Type from : kNumericTypes) {
    for (const Type to : kNumericTypes) {
      if (!must_run(from) || !must_run(to)) continue;
      EXPECT_TRUE(agrees(every_pair(Op::convert, from, to)));
    }
  }
  for (const Type from : kFloatTypes) {
    if (!must_run(from)) continue;
    EXPECT_TRUE(agrees(every_pair(Op::wrap, from, Type::i32)));
  }
}

TEST_P(Backend, BitcastsKeepTheBits) {
  for (const Type to : {Type::i32, Type::u32}) EXPECT_TRUE(agrees(every_pair(Op::bitcast, Type::f32, to)));
}

TEST_P(Backend, BitcastsOfF64KeepTheBits) {
  if (!must_run(Type::f64)) GTEST_SKIP() << "the backend has no f64";
  for (const Type to : {Type::i64, Type::u64}) EXPECT_TRUE(agrees(every_pair(Op::bitcast, Type::f64, to)));
}

TEST_P(Backend, MathFunctionsKeepJavaScriptsSpecialCases) {
  for (const Type type : kFloatTypes) {
    if (!must_run(type)) continue;
    const bool single = type == Type::f32;
    const Tolerance promised{.relative = single ? 1e-5 : 1e-12, .floor = single ? 1.0 : 0.0};
    for (const Op op :
         {Op::cbrt, Op::exp, Op::expm1, Op::log, Op::log1p, Op::log2, Op::log10, Op::asin, Op::acos, Op::atan, Op::sinh,
          Op::cosh, Op::tanh, Op::asinh, Op::acosh, Op::atanh, Op::atan2, Op::hypot, Op::pow}) {
      EXPECT_TRUE(agrees(every_pair(op, type), promised));
    }
    for (const Op op : {Op::sin, Op::cos, Op::tan})
      EXPECT_TRUE(agrees(every_pair(op, type, Type::none, single ? 1e4 : DBL_MAX), promised));
  }
}

/// Operands whose results the type holds exactly.
struct Exact {
  std::vector<double> first{};
  std::vector<double> second{};
  std::vector<double> result{};

  void add(double first_operand, double second_operand, double value) {
    first.push_back(first_operand);
    second.push_back(second_operand);
    result.push_back(value);
  }
};

Exact exact_cases(Op op, double largest) {
  Exact cases;
  for (int whole = 2; whole < 4000; ++whole) {
    const double n = whole;
    if (op == Op::sqrt) cases.add(n * n, 0, n);
    if (op == Op::div) cases.add(n * (4001 - n), -n, n - 4001);
    if (op == Op::log2 && whole < 252) cases.add(std::ldexp(1, whole - 126), 0, whole - 126);
    const double base = whole % 2 == 0 ? n / 2 : -n;
    if (op == Op::cbrt && std::abs(base * base * base) < largest) cases.add(base * base * base, 0, base);
    if (op != Op::pow) continue;
    double power = 1;
    for (int exponent = 0; std::abs(power) < largest && exponent < 60; ++exponent) {
      cases.add(base, exponent, power);
      power *= base;
    }
  }
  return cases;
}

TEST_P(Backend, WholePowersRootsAndQuotientsAreExact) {
  for (const auto& [element, largest] : {std::pair{Element::f32, 0x1p24}, {Element::f64, 0x1p53}}) {
    for (const Op op : {Op::div, Op::sqrt, Op::cbrt, Op::log2, Op::pow}) {
      if (!must_run(op, ir::value_type(element))) continue;
      const Exact cases = exact_cases(op, largest);
      const Call call{.grid = {static_cast<std::int32_t>(cases.result.size()), 1, 1},
                      .inputs = {Array::of(element, cases.first), Array::of(element, cases.second)}};
      ir::Builder b(outline_for(call, {{element}}));
      std::vector<Value> operands{b.read(0, {b.cell(0)}), b.read(1, {b.cell(0)})};
      operands.resize(static_cast<std::size_t>(ir::info(op).operands));
      b.emit(0, 0, b.apply(op, operands));
      EXPECT_EQ(device().run(std::move(b).finish(), call)[0].values(), cases.result)
          << ir::info(op).name << " of " << ir::name_of(element);
    }
  }
}

TEST_P(Backend, AProductIsRoundedBeforeItIsAddedUnlessRelaxedAndSingle) {
  for (const auto& [element, step] : {std::pair{Element::f32, 0x1p-13}, {Element::f64, 0x1p-30}}) {
    if (!must_run(ir::value_type(element))) continue;
    const Call call{.grid = {64, 1, 1}, .inputs = {Array::of(element, std::vector<double>(64, step))}};
    ir::Builder b(outline_for(call, {{element}}));
    b.outline().relaxed = element == Element::f64;
    const Value small = b.read(0, {b.cell(0)});
    const Value one = b.constant(small.type, 1);
    const Value product = b.apply(Op::mul, {b.apply(Op::add, {one, small}), b.apply(Op::sub, {one, small})});
    b.emit(0, 0, b.apply(Op::sub, {product, one}));
    EXPECT_EQ(device().run(std::move(b).finish(), call)[0].values(), std::vector<double>(64, 0));
  }
}

TEST_P(Backend, ARelaxedKernelStillHasInfinitiesAndNaNs) {
  for (const Op op : {Op::sub, Op::mul, Op::min, Op::ne}) {
    Trial trial = every_pair(op, Type::f32);
    trial.kernel.relaxed = true;
    EXPECT_TRUE(agrees(trial));
  }
}

}  // namespace
}  // namespace polykern::test
