// The forms of an integer, and its arithmetic. integer_bits.cpp and integer_division.cpp hold the other operations.
#include "backends/gles2/texels/emulate/integer.hpp"

#include <cmath>

namespace polykern::gles2::texels {

using namespace ir;

namespace {

bool fits(Type type, const FloatInt& x) {
  const Bounds bounds = bounds_of(type);
  return x.low >= static_cast<double>(bounds.low) && x.high <= static_cast<double>(bounds.high);
}

Halves halves_of(const FloatInt& exact) { return {modulo(quotient(exact, kHalf), kHalf), modulo(exact, kHalf)}; }

/// From parts that may have overflowed, either way.
Integer carried(Type type, const FloatInt& high, const FloatInt& low) {
  return Integer::of(type, Halves{modulo(high + quotient(low, kHalf), kHalf), modulo(low, kHalf)});
}

/// `add` or `sub`.
Integer wrapping_sum(Op op, const Integer& a, const Integer& b) {
  if (a.is_small() && b.is_small()) {
    const FloatInt exact = sum(op, a.value, b.value);
    if (exact.magnitude() <= kExactLimit) return Integer::of(a.type, exact);
  }
  const Halves left = a.halves();
  const Halves right = b.halves();
  return carried(a.type, sum(op, left.high, right.high), sum(op, left.low, right.low));
}

/// The product of two halves is `high * 65536 + low`, where `low` is below 2^24. A byte times a half is exact.
Halves product_of(const FloatInt& a, const FloatInt& b) {
  if (a.high * b.high < kExactLimit) return {a.like(0), a * b};
  if (b.is_constant() && !a.is_constant()) return product_of(b, a);
  const FloatInt upper = quotient(a, kByte) * b;
  return {quotient(upper, kByte), modulo(a, kByte) * b + modulo(upper, kByte) * kByte};
}

/// Rounding keeps order, and a number below 2^24 is no other's rounding.
bool compare_as_floats(const Integer& a, const Integer& b) {
  return (!a.split && !b.split) || a.value.magnitude() < kExactLimit || b.value.magnitude() < kExactLimit;
}

}  // namespace

FloatInt signed_high(Type type, const FloatInt& high) {
  if (type == Type::u32) return high;
  const Term positive = is_less(high, high.like(kHalf / 2));
  return pick(positive, high.within(0, kHalf / 2 - 1), high.within(kHalf / 2, kHalf - 1) - kHalf);
}

Integer Integer::of(Type type, const FloatInt& exact) {
  return fits(type, exact) ? Integer{type, exact} : of(type, halves_of(exact));
}

Integer Integer::of(Type type, const Halves& halves) {
  const FloatInt top = signed_high(type, halves.high);
  const FloatInt value = top * kHalf + halves.low;
  if (value.magnitude() <= kExactLimit) return {type, value, halves};
  // This sum rounds, which it must do only once, so the driver may not look into its terms.
  return {type, top.opaque() * kHalf + halves.low.opaque(true), halves};
}

Integer Integer::constant(const ShaderBuilder& shader, Constant constant) {
  const auto half = [&](unsigned shift) {
    return FloatInt::constant(shader, static_cast<double>((constant.bits >> shift) & 0xFFFFU));
  };
  return {constant.type, FloatInt::constant(shader, constant.real()), Halves{half(16), half(0)}};
}

Halves Integer::halves() const { return split ? *split : halves_of(value); }

Integer Integer::within(double least, double most) const {
  const FloatInt narrowed = value.within(least, most);
  if (narrowed.is_constant()) return like(static_cast<std::int64_t>(narrowed.low));
  if (!split || narrowed.low < 0) return {type, narrowed, split};
  const FloatInt high = split->high.within(0, std::floor(narrowed.high / kHalf));
  const FloatInt low = split->low.within(0, narrowed.high);
  return {type, narrowed.high < kHalf ? low.within(narrowed.low, narrowed.high) : narrowed, Halves{high, low}};
}

Integer Integer::as(Type other) const {
  return fits(other, value) ? Integer{other, value, split} : of(other, halves());
}

Integer operator+(const Integer& a, const Integer& b) { return wrapping_sum(Op::add, a, b); }
Integer operator-(const Integer& a, const Integer& b) { return wrapping_sum(Op::sub, a, b); }

Integer operator*(const Integer& a, const Integer& b) {
  if (a.value.magnitude() * b.value.magnitude() <= kExactLimit) return Integer::of(a.type, a.value * b.value);
  const Halves left = a.halves();
  const Halves right = b.halves();
  const Halves bottom = product_of(left.low, right.low);
  const FloatInt across =
      modulo(product_of(left.low, right.high).low, kHalf) + modulo(product_of(left.high, right.low).low, kHalf);
  return carried(a.type, bottom.high + across, bottom.low);
}

Integer negated_if(Term condition, const Integer& x) { return pick(condition, x.like(0) - x, x); }

Term is_negative(const Integer& x) { return is_less(x, x.like(0)); }

Term is_less(const Integer& a, const Integer& b) {
  if (compare_as_floats(a, b)) return is_less(a.value, b.value);
  const Halves left = a.halves();
  const Halves right = b.halves();
  return is_less(signed_high(a.type, left.high), signed_high(a.type, right.high)) |
         (is_same(left.high, right.high) & is_less(left.low, right.low));
}

Term is_same(const Integer& a, const Integer& b) {
  if (compare_as_floats(a, b)) return is_same(a.value, b.value);
  const Halves left = a.halves();
  const Halves right = b.halves();
  return is_same(left.high, right.high) & is_same(left.low, right.low);
}

Integer pick(Term condition, const Integer& if_true, const Integer& if_false) {
  if (const std::optional<double> known = condition.known()) return *known != 0 ? if_true : if_false;
  const FloatInt value = pick(condition, if_true.value, if_false.value);
  if (value.magnitude() <= kExactLimit) return {if_true.type, value};
  const Halves first = if_true.halves();
  const Halves second = if_false.halves();
  return {if_true.type, value,
          Halves{pick(condition, first.high, second.high), pick(condition, first.low, second.low)}};
}

}  // namespace polykern::gles2::texels
