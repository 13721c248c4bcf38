#include "core/ops/common/exact.hpp"

#include <limits>

namespace polykern::core::ops {
namespace {

using ir::Op;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
/// In an f64, this many bits lie below the exponent.
constexpr int kFractionBits = 52;
constexpr int kBias = 1023;

/// An f32, which is 0 or infinite beyond its range. The exponent is an i32.
Term power_of_two(Term exponent) { return (greater(lesser(exponent + 127, 255), 0) << 23).reinterpreted(Type::f32); }

/// A number, cut at its point. The parts have no sign, and mean nothing from 2^64 on.
struct CutNumber {
  Term near;      ///< The float nearest to the number.
  Term whole;     ///< A u64.
  Term fraction;  ///< Of the type of `near`.
  // These are exact, even where `near` and `fraction` have rounded.
  Term is_negative;
  Term has_fraction;
  Term is_huge;  ///< It is 2^64 or more in size, or NaN.
};

/// As f32, with no arithmetic in f64.
CutNumber parts_of_double(Term x) {
  const Term bits = x.reinterpreted(Type::u64);
  const Term exponent = ((bits >> kFractionBits) & 0x7FF).to(Type::i32) - kBias;
  const Term stored = bits & (0x1p52 - 1);
  const Term significand = stored + 0x1p52;
  const Term size = (significand.to(Type::f32) * 0x1p-52) * power_of_two(exponent);
  const Term near = select((exponent > kBias) & unequal(stored, 0), kNaN, select(bits >= 0x1p63, -size, size));

  const Term right = greater(lesser(kFractionBits - exponent, 63), 0);
  const Term kept = significand >> right.to(Type::u64);
  const Term dropped = significand - (kept << right.to(Type::u64));
  return {.near = near,
          .whole = kept << greater(exponent - kFractionBits, 0).to(Type::u64),
          .fraction = select(exponent < 0, size, dropped.to(Type::f32) * power_of_two(-right)),
          .is_negative = bits > 0x1p63,
          .has_fraction = unequal(dropped, 0) & unequal(bits << 1, 0),
          .is_huge = exponent >= 64};
}

CutNumber parts_of(Term x, Type real) {
  if (x.type() == Type::f64 && real == Type::f32) return parts_of_double(x);
  const Term near = x.to(real);
  if (is_float(x.type())) {
    const Term fraction = abs(near) - abs(near).apply(Op::floor);
    return {near, abs(near).to(Type::u64), fraction, near < 0, fraction > 0, !(abs(near) < 0x1p64)};
  }
  const Term no = x.with(x.builder->boolean(false));
  return {near, (is_unsigned(x.type()) ? x : abs(x.to(Type::i64))).to(Type::u64), near.like(0), x < 0, no, no};
}

/// The f64 nearest to `digits * 2^exponent`, for a u64 of at least 55 bits and an i32.
Term double_of(Term negative, Term digits, Term exponent) {
  const Term zeros = digits.apply(Op::clz);
  const Term significand = (digits << zeros) >> 11;
  const Term rounds_up = ((digits << zeros) & 0x7FF) + (significand & 1) > 0x400;
  // The significand's leading bit adds 1 to the exponent, as does a carry out of it.
  const Term biased = (exponent + (63 + kBias - 1)).to(Type::u64) - zeros;
  const Term size = (biased << kFractionBits) + significand + select(rounds_up, digits.like(1), 0);
  return (select(equal(digits, 0), 0, size) | select(negative, digits.like(0x1p63), 0)).reinterpreted(Type::f64);
}

}  // namespace

Term rounded(Term x, Type real) { return parts_of(x, real).near; }

Term difference(Term a, Term b, Type real) {
  const CutNumber one = parts_of(a, real);
  const CutNumber other = parts_of(b, real);
  const auto less = [&](const CutNumber& left, const CutNumber& right) {
    const Term gap = (greater(left.whole, right.whole) - lesser(left.whole, right.whole)).to(real);
    return select(left.whole < right.whole, -gap, gap) + (left.fraction - right.fraction);
  };
  // With opposite signs nothing cancels.
  const Term negative = one.near < 0;
  const Term cancels = !(one.is_huge | other.is_huge | (negative ^ (other.near < 0)));
  return select(cancels, select(negative, less(other, one), less(one, other)), one.near - other.near);
}

Term order(Term a, Term b) {
  if (is_float(a.type())) return -order(b, a);
  const CutNumber one = parts_of(a, Type::f32);
  const CutNumber other = parts_of(b, Type::f32);
  const Term above = one.near.like(1);
  const Term is_smaller =
      other.is_huge | (one.whole < other.whole) | (equal(one.whole, other.whole) & other.has_fraction);
  const Term by_size = select(is_smaller, -above, select(one.whole > other.whole, above, 0));
  const Term outward = select(one.is_negative ^ other.is_negative, above, by_size);
  return select(unequal(other.near, other.near), kNaN, select(one.is_negative, -outward, outward));
}

Term nearest_quotient(KernelWriter& writer, Term low, Term high, Term count, Type real) {
  const Term negative = high < 0;
  const Term borrow = select(equal(low, 0), high.like(0), 1);
  const SlotVariable remainder(select(negative, -high - borrow, high).to(Type::u64));
  const SlotVariable unread(select(negative, -low, low).to(Type::u64));
  const SlotVariable digits(count.like(0));
  const SlotVariable exponent(writer.whole(64));

  // Long division, with as many bits at a time as there is room for, until there are enough to round. A count is below
  // 2^60, so a step takes four bits or more, and 64 + 60 + 55 are the most that it can need.
  ir::Builder& builder = writer.builder();
  builder.for_(builder.i32(0), builder.i32(45), 1, [&](ir::Value, ir::Label label) {
    const Term so_far = digits.get();
    writer.if_((so_far >= 0x1p54) | equal(so_far | remainder.get() | unread.get(), 0), [&] { builder.break_(label); });
    const Term step = (so_far | greater(count, 1)).apply(Op::clz);
    const Term dividend = (remainder.get() << step) | (unread.get() >> (64 - step));
    const Term digit = dividend / count;
    remainder.set(dividend - (digit * count));
    unread.set(unread.get() << step);
    digits.set((so_far << step) | digit);
    exponent.set(exponent.get() - step.to(Type::i32));
  });

  // One more bit stands for all that follow, so that they break a tie.
  const Term all = digits.get() | lesser(remainder.get() | unread.get(), 1);
  if (real == Type::f64) return select(equal(count, 0), kNaN, double_of(negative, all, exponent.get()));
  const Term size = all.to(real) * power_of_two(exponent.get());
  return select(equal(count, 0), kNaN, select(negative, -size, size));
}

}  // namespace polykern::core::ops
