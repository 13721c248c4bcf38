#include <algorithm>
#include <cmath>

#include "backends/gles2/texels/emulate/integer.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// For numbers that are not negative.
FloatInt combined(Op op, const FloatInt& a, const FloatInt& b) {
  const FloatInt both = common_bits(a, b);
  if (op == Op::bit_and) return both;
  return (a + b - both * (op == Op::bit_or ? 1 : 2)).within(0, power_above(std::max(a.high, b.high)) - 1);
}

/// Two such numbers have an exact sum.
bool is_short(const Integer& x) { return x.value.low >= 0 && x.value.high < 0x1p23; }

/// For an exponent from 0 to 16.
FloatInt scale_for(const FloatInt& exponent) {
  return FloatInt::between(exponent.shader, power_of_two(exponent), std::exp2(exponent.low), std::exp2(exponent.high));
}

struct ShiftCount {
  FloatInt all;
  FloatInt within_half;
  Term crosses_half;
};

ShiftCount count_of(const Integer& count) {
  const FloatInt all = modulo(count.is_small() ? count.value : count.halves().low, 32);
  return {all, modulo(all, 16), !is_less(all, all.like(16))};
}

}  // namespace

Integer combine_bits(Op op, const Integer& a, const Integer& b) {
  const bool masks = op == Op::bit_and && a.is_small() && is_short(b) && b.value.is_constant();
  const bool cheap = a.value.high < kHalf || b.value.high < kHalf || (!a.split && !b.split) || b.value.is_constant();
  if (masks || (is_short(a) && is_short(b) && cheap)) return Integer::of(a.type, combined(op, a.value, b.value));
  const Halves left = a.halves();
  const Halves right = b.halves();
  return Integer::of(a.type, Halves{combined(op, left.high, right.high), combined(op, left.low, right.low)});
}

Integer inverted(const Integer& x) {
  if (x.type == Type::i32 && x.value.magnitude() < kExactLimit) return Integer::of(x.type, -1 - x.value);
  const Halves halves = x.halves();
  return Integer::of(x.type, Halves{kHalf - 1 - halves.high, kHalf - 1 - halves.low});
}

Integer shift_left(const Integer& x, const Integer& count) {
  const ShiftCount places = count_of(count);
  const FloatInt scale = scale_for(places.within_half);
  if (places.all.high < 16 && x.value.magnitude() * scale.high <= kExactLimit) {
    return Integer::of(x.type, x.value * scale);
  }
  const Halves halves = x.halves();
  const FloatInt scaled = halves.low * scale;
  const FloatInt low = modulo(scaled, kHalf);
  const FloatInt high = (modulo(halves.high * scale, kHalf) + quotient(scaled, kHalf)).within(0, kHalf - 1);
  return Integer::of(x.type, Halves{pick(places.crosses_half, low, high), pick(places.crosses_half, low.like(0), low)});
}

Integer shift_right(const Integer& x, const Integer& count) {
  const ShiftCount places = count_of(count);
  if (x.is_small() && places.all.is_constant())
    return Integer::of(x.type, quotient(x.value, std::exp2(places.all.low)));
  const Halves halves = x.halves();
  // Scaling up by the complement, and dropping a half, keeps every step whole.
  const FloatInt scale = scale_for(16 - places.within_half);
  const FloatInt scaled = signed_high(x.type, halves.high) * scale;
  const FloatInt top = quotient(scaled, kHalf);
  if (places.all.low >= 16) return Integer::of(x.type, top);
  const FloatInt low = (modulo(scaled, kHalf) + quotient(halves.low * scale, kHalf)).within(0, kHalf - 1);
  return Integer::of(x.type, Halves{modulo(pick(places.crosses_half, quotient(top, kHalf), top), kHalf),
                                    pick(places.crosses_half, modulo(top, kHalf), low)});
}

Integer leading_zeros(const Integer& x) {
  const Halves halves = x.halves();
  const Term short_number = is_same(halves.high, halves.high.like(0));
  FloatInt rest = pick(short_number, halves.low, halves.high);
  FloatInt zeros = pick(short_number, rest.like(16), rest.like(0));
  for (const int places : {8, 4, 2, 1, 1}) {
    const Term clear = is_less(rest, rest.like(std::ldexp(1, 16 - places)));
    rest = pick(clear, rest * std::ldexp(1, places), rest).within(0, kHalf - 1);
    zeros = pick(clear, zeros + places, zeros);
  }
  return Integer::of(x.type, zeros);
}

}  // namespace polykern::gles2::texels
