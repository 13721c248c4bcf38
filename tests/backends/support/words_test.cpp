// What a backend gives for `split_integers` of a kernel, held against the interpreter's 64-bit arithmetic.
#include <algorithm>
#include <cstring>
#include <functional>
#include <random>

#include "ir/features.hpp"
#include "ir/lower/wide/split_integers.hpp"
#include "ir/print.hpp"
#include "ir/term.hpp"
#include "ir/transform/simplify/simplify.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Op;
using ir::Term;
using ir::Type;
using Bits = std::vector<std::uint64_t>;

/// Beside the powers of two, halfway between two f32, and at random with every length; each with both signs.
Bits awkward_bits() {
  Bits sizes{0, 3, 7, 10, 63, 16807, 1'000'000'007};
  for (const unsigned power : {1U, 5U, 16U, 24U, 31U, 32U, 48U, 53U, 63U}) {
    for (const std::uint64_t step : {0U, 1U, 2U}) sizes.push_back((std::uint64_t{1} << power) + step - 1);
  }
  for (const unsigned shift : {9U, 23U, 24U, 39U}) {
    for (const std::uint64_t step : {0U, 1U}) sizes.push_back((std::uint64_t{0x1000001} << shift) + step);
  }
  std::mt19937_64 random(static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed)));
  for (unsigned shift = 0; shift < 64; shift += 3) sizes.push_back(random() >> shift);
  Bits all = sizes;
  for (const std::uint64_t size : sizes) all.push_back(-size);
  return all;
}

Array row_of(Element element, const Bits& bits) {
  Array array{element, {std::ssize(bits)}, std::vector<std::byte>(bits.size() * 8)};
  std::memcpy(array.bytes.data(), bits.data(), array.bytes.size());
  return array;
}

/// Emits what `formula` gives for each pair of awkward values.
Trial every_pair(Element element, const std::function<Term(Term, Term)>& formula) {
  const Bits bits = awkward_bits();
  const auto count = static_cast<std::int32_t>(bits.size());
  Call call{.grid = {count, count, 1}, .inputs = {row_of(element, bits)}};
  ir::Builder b(outline_for(call, {}));
  Term result = formula(term(b, b.read(0, {b.cell(0)})), term(b, b.read(0, {b.cell(1)})));
  if (result.type() == Type::boolean) result = select(result, result.with(b.i32(1)), 0);
  b.outline().outputs = {{*element_holding(result.type())}};
  b.emit(0, 0, result.value);
  return {std::move(b).finish(), std::move(call)};
}

Trial split(const Trial& trial) {
  Trial words{ir::simplify(ir::split_integers(ir::simplify(trial.kernel)).value()), trial.call};
  words.call.scalars = ir::split_scalars(trial.kernel, trial.call.scalars.data());
  for (Array& input : words.call.inputs) {
    if (size_of(input.element) != 8) continue;
    input.element = Element::u32;
    input.shape.push_back(2);
  }
  return words;
}

class Words : public Backend {
 protected:
  static void expect_same(const Trial& trial) {
    const Trial words = split(trial);
    const ir::Features features = features_of(words.kernel);
    EXPECT_FALSE(features.i64 || features.f64);
    const Array actual = device().run(words.kernel, words.call)[0];
    const Array expected = interpreted(trial.kernel, trial.call)[0];
    const auto first_wrong = std::ranges::mismatch(actual.bytes, expected.bytes).in1 - actual.bytes.begin();
    EXPECT_EQ(static_cast<std::size_t>(first_wrong) / size_of(expected.element), expected.count())
        << ir::print(trial.kernel);
  }
};

TEST_P(Words, EveryOperationIsExact) {
  for (const Op op :
       {Op::add,    Op::sub,     Op::mul,     Op::div, Op::rem, Op::neg, Op::abs, Op::min, Op::max, Op::bit_and,
        Op::bit_or, Op::bit_xor, Op::bit_not, Op::shl, Op::shr, Op::clz, Op::eq,  Op::ne,  Op::lt,  Op::le}) {
    SCOPED_TRACE(info(op).name);
    const auto formula = [&](Term a, Term b) { return info(op).operands == 1 ? a.apply(op) : binary(op, a, b); };
    expect_same(every_pair(Element::i64, formula));
    if (op == Op::div || op == Op::rem || op == Op::abs || op == Op::max || op == Op::shr || op == Op::lt)
      expect_same(every_pair(Element::u64, formula));
  }
}

TEST_P(Words, ConversionsRoundOnceAndSaturate) {
  for (const Element element : {Element::i64, Element::u64}) {
    const Type type = value_type(element);
    expect_same(every_pair(element, [](Term a, Term b) { return (a + b).to(Type::f32); }));
    expect_same(
        every_pair(element, [&](Term a, Term b) { return a.to(Type::i32).to(type) + b.to(Type::u32).to(type); }));
    // An unsigned b gives the infinities and NaN, and one with a sign the fractions.
    expect_same(every_pair(element, [&](Term a, Term b) {
      const Term factor = select(b < 3, (b.to(Type::f32) - 1) / 0, b.to(Type::i32).to(Type::f32) * 0.25);
      return (a.to(Type::f32) * factor).to(type);
    }));
  }
}

TEST_P(Words, WhatTheRangesShortenStaysExact) {
  const auto small = [](Term x) { return x.to(Type::i32).to(Type::i64); };
  const std::vector<std::function<Term(Term, Term)>> formulas{
      [&](Term a, Term) { return small(a) * 16807 % 2147483647; },
      [&](Term a, Term b) { return small(a) / small(b); },
      [&](Term a, Term b) { return ((small(a) * 1000) + (b & 0xFFFF)).to(Type::f32); },
      [&](Term a, Term b) { return ((a & 0xFFFFFFFF) * (b & 0xFFFFF)) / ((b & 0xFFFFFFFF) + 5); },
      [&](Term a, Term b) { return select(a < b, (a & 0xFFF) - 4000, (b % 100) >> (a & 7)); },
      [&](Term a, Term b) { return (a / 4096) + (b % -0x1p40) + (a << 32) + (b >> 47); }};
  for (const auto& formula : formulas) expect_same(every_pair(Element::i64, formula));
}

TEST_P(Words, ScalarsVariablesTablesAndMovedDoublesKeepTheirBits) {
  const Bits bits = awkward_bits();
  const auto count = static_cast<std::int32_t>(bits.size());
  Call call{
      .grid = {count + 1, 1, 1}, .inputs = {row_of(Element::f64, bits)}, .scalars = {UINT64_MAX - 4, 3, bits[30]}};
  ir::Builder b(with_any_shape(outline_for(call, {{Element::f64, {2}}})));
  b.outline().scalars = {{Type::i64, bounds_of(Type::i64)}, {Type::i32, {1, 9}}, {Type::f64}};
  const std::uint32_t table = b.add_slot({Type::i64, 3, {1, UINT64_MAX, std::uint64_t{5} << 40U}});
  const std::uint32_t sum = b.add_slot({Type::i64});
  const ir::Value element = b.read(0, {b.cell(0)});
  b.store(sum, b.cast(Op::bitcast, Type::i64, element));
  b.for_(b.i32(0), b.scalar(1), 1, [&](ir::Value iteration, ir::Label) {
    b.store(sum, ((term(b, b.load(sum)) * term(b, b.scalar(0))) + term(b, b.load(table, iteration))).value);
  });
  b.emit(0, 0, b.cast(Op::bitcast, Type::f64, b.load(sum)));
  b.emit(0, 1, b.select(b.apply(Op::lt, {b.cell(0), b.i32(5)}), b.scalar(2), element));
  expect_same({std::move(b).finish(), std::move(call)});
}

INSTANTIATE_TEST_SUITE_P(, Words, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

TEST(Splitting, ArithmeticInF64HasNoSuchForm) {
  EXPECT_FALSE(ir::split_integers(every_pair(Element::f64, [](Term a, Term b) { return a + b; }).kernel));
}

}  // namespace
}  // namespace polykern::test
