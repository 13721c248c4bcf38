#include "ir/lower/wide/words.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace polykern::ir {
namespace {

constexpr double kWord = 0x1p32;

/// A quotient is estimated in f32, through a few roundings and a driver's division, which come to less than 2^-20 of
/// it. It is shrunk by more than that, so that it is never too large, and then lacks less than `kShortfall` of itself.
constexpr double kShrink = 1 - 0x1p-19;
constexpr double kShortfall = 0x1p-18;

Term one_if(Term condition, Term like) { return select(condition, like.like(1), 0); }

/// The high word of the product of two u32, from their halves. No sum here passes 32 bits.
Term product_carry(Term a, Term b) {
  const Term middle = ((a >> 16) * (b & 0xFFFF)) + (((a & 0xFFFF) * (b & 0xFFFF)) >> 16);
  const Term other = ((a & 0xFFFF) * (b >> 16)) + (middle & 0xFFFF);
  return ((a >> 16) * (b >> 16)) + (middle >> 16) + (other >> 16);
}

/// The bits that a shift by 0 to 31 places pushes into the other word. `back` is the shift in the other direction.
Term spilled(Op back, Term word, Term places) {
  if (const std::optional<double> known = places.known()) return *known == 0 ? places : binary(back, word, 32 - *known);
  // In two steps, since a shift by 32 is one by 0.
  return binary(back, binary(back, word, 1), 31 - places);
}

/// Drops the high word of a number that is known not to need it.
Words at_most(const Words& x, double most) { return most < kWord ? Words::of(x.low) : x; }

Term rough_float(const Words& x) {
  const Term low = x.low.to(Type::f32);
  return x.high.known() == 0 ? low : (x.high.to(Type::f32) * kWord) + low;
}

/// An f32 from 0 up to 2^64, cut toward zero. Every step is exact.
Words truncated(Term x) {
  const Term high = (x * (1 / kWord)).apply(Op::floor);
  return {(x - (high * kWord)).to(Type::u32), high.to(Type::u32)};
}

std::optional<std::uint64_t> known(const Words& x) {
  const std::optional<double> low = x.low.known();
  const std::optional<double> high = x.high.known();
  if (!low || !high) return std::nullopt;
  return (static_cast<std::uint64_t>(*high) << 32U) | static_cast<std::uint64_t>(*low);
}

}  // namespace

Words Words::of(Term integer) {
  const Term low = integer.to(Type::u32);
  return {low, integer.type() == Type::i32 ? (integer >> 31).to(Type::u32) : low.like(0)};
}

Words Words::constant(Builder& builder, std::uint64_t bits) {
  const auto word = [&](unsigned first) {
    return term(builder, builder.u32(static_cast<std::uint32_t>(bits >> first)));
  };
  return {word(0), word(32)};
}

Words operator+(const Words& a, const Words& b) {
  const Term low = a.low + b.low;
  return {low, a.high + b.high + one_if(low < a.low, low)};
}

Words operator-(const Words& a, const Words& b) {
  return {a.low - b.low, a.high - b.high - one_if(a.low < b.low, a.low)};
}

Words operator*(const Words& a, const Words& b) {
  return {a.low * b.low, product_carry(a.low, b.low) + (a.low * b.high) + (a.high * b.low)};
}

Words combine_bits(Op op, const Words& a, const Words& b) {
  return {binary(op, a.low, b.low), binary(op, a.high, b.high)};
}

Words shift_left(const Words& x, Term count) {
  const Term places = count & 31;
  const Term low = x.low << places;
  return pick(equal(count & 32, 0), {low, (x.high << places) | spilled(Op::shr, x.low, places)}, {low.like(0), low});
}

Words shift_right(Type type, const Words& x, Term count) {
  const Term places = count & 31;
  const Type high_type = is_unsigned(type) ? Type::u32 : Type::i32;
  const Words high = Words::of(x.high.to(high_type) >> places.to(high_type));
  return pick(equal(count & 32, 0), {(x.low >> places) | spilled(Op::shl, x.high, places), high.low}, high);
}

Words leading_zeros(const Words& x) {
  const Term is_short = equal(x.high, 0);
  return Words::of(select(is_short, x.low, x.high).apply(Op::clz) + select(is_short, x.low.like(32), 0));
}

Term is_same(const Words& a, const Words& b) { return equal(a.low, b.low) & equal(a.high, b.high); }

Term is_less(Type type, const Words& a, const Words& b) {
  const Type high_type = is_unsigned(type) ? Type::u32 : Type::i32;
  return (a.high.to(high_type) < b.high.to(high_type)) | (equal(a.high, b.high) & (a.low < b.low));
}

Term is_negative(Type type, const Words& x) {
  return is_unsigned(type) ? x.high.with(x.high.builder->boolean(false)) : x.high.to(Type::i32) < 0;
}

Words pick(Term condition, const Words& if_true, const Words& if_false) {
  return {select(condition, if_true.low, if_false.low), select(condition, if_true.high, if_false.high)};
}

Words negated_if(Term condition, const Words& x) { return pick(condition, x.like(0) - x, x); }

Term nearest_float(const Words& x, double most) {
  if (most < 0x1p48) {
    // Each part has 24 bits, so only the sum rounds.
    const Term upper = shift_right(Type::u64, x, x.low.like(24)).low;
    return (upper.to(Type::f32) * 0x1p24) + (x.low & 0xFFFFFF).to(Type::f32);
  }
  // So far below the bits that are kept, it matters only whether any is set.
  Words shortened = shift_right(Type::u64, x, x.low.like(16));
  shortened.low = shortened.low | lesser(x.low & 0xFFFF, 1);
  const Term is_long = x.high > 0xFFFF;
  const Term scaled = nearest_float(pick(is_long, shortened, x), 0x1p48 - 1);
  return select(is_long, scaled * 0x1p16, scaled);
}

Words saturated(Type type, Term x) {
  const Words size = truncated(abs(x));
  if (is_unsigned(type)) return pick(x >= 0x1p64, size.like(UINT64_MAX), pick(x > 0, size, size.like(0)));
  const Words limit = pick(x < 0, size.like(std::uint64_t{1} << 63U), size.like(INT64_MAX));
  return pick(abs(x) >= 0x1p63, limit, negated_if(x < 0, size));
}

WordDivision divide(const Words& dividend, const Words& divisor, const DivisionBounds& bounds) {
  const Words zero = dividend.like(0);
  if (const std::optional<std::uint64_t> bits = known(divisor); bits && std::has_single_bit(*bits)) {
    return {shift_right(Type::u64, dividend, zero.low.like(std::countr_zero(*bits))),
            combine_bits(Op::bit_and, dividend, dividend.like(*bits - 1))};
  }
  const Term by_zero = is_same(divisor, zero);
  const Words safe = at_most(pick(by_zero, zero.like(1), divisor), bounds.most_divisor);
  const Term inverse = kShrink / rough_float(safe);

  // Long division with digits of 18 bits. `ratio` bounds the remainder over the divisor.
  double ratio = bounds.most_dividend / bounds.least_divisor;
  const double most_quotient = ratio;
  WordDivision result{zero, at_most(dividend, bounds.most_dividend)};
  while (ratio >= 2) {
    const Term estimate = rough_float(result.remainder) * inverse;
    const Words times = ratio < kWord ? Words::of(estimate.to(Type::u32)) : truncated(estimate);
    ratio = (ratio * kShortfall) + 1;
    result = {result.quotient + times, at_most(result.remainder - (times * safe), ratio * bounds.most_divisor)};
  }
  const Term done = is_less(Type::u64, result.remainder, safe);
  const Words quotient = result.quotient + Words::of(one_if(!done, zero.low));
  // A remainder by the 1 that stands in for 0 is 0 already.
  return {pick(by_zero, zero, at_most(quotient, most_quotient)),
          at_most(pick(done, result.remainder, result.remainder - safe), bounds.most_divisor)};
}

}  // namespace polykern::ir
