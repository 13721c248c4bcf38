// A driver's division may be off by a few units in the last place, so it only gives estimates here.
#include <bit>
#include <cmath>

#include "backends/gles2/texels/emulate/integer.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// Up to this dividend, the error of a quotient is less than half of what one more in the dividend would add.
constexpr double kShortDividend = 0x1p19;
/// An estimate is shrunk by more than its error, so that it is never too large, and then lacks less than this share.
constexpr double kShrink = 1 - 0x1p-20;
constexpr double kShortfall = 0x1p-19;

/// `rest - times * divisor`, which is known not to be negative.
Integer reduced(const Integer& rest, const Integer& times, const Integer& divisor) {
  const double most = rest.value.high;
  if (!rest.is_small()) return (rest - times * divisor).within(0, most);
  return Integer::of(rest.type, (rest.value - (times.value * divisor.value).within(0, most)).within(0, most));
}

/// For two u32, of which the divisor is not 0.
DivisionResult divide_unsigned(const Integer& dividend, const Integer& divisor) {
  const ShaderBuilder& shader = dividend.value.shader;
  const auto least_divisor = static_cast<std::uint64_t>(divisor.value.low);
  if (divisor.value.is_constant() && std::has_single_bit(least_divisor)) {
    return {shift_right(dividend, dividend.like(std::countr_zero(least_divisor))),
            combine_bits(Op::bit_and, dividend, divisor - divisor.like(1))};
  }

  const auto floored = [&](Term estimate, double most) {
    return Integer::of(Type::u32, FloatInt::between(shader, estimate.apply(Op::floor), 0, most));
  };
  double missing = std::floor(dividend.value.high / divisor.value.low);
  if (dividend.value.high <= kShortDividend) {
    const Integer times =
        floored((dividend.value.opaque_if_needed().term + 0.5) * (1 / divisor.value.opaque_if_needed().term), missing);
    return {times, reduced(dividend, times, divisor)};
  }

  const double largest = missing;
  const Term inverse = kShrink / divisor.value.opaque_if_needed().term;
  DivisionResult result{dividend.like(0), dividend};
  const auto take = [&](const Integer& times, const Integer& rest) {
    const bool small = largest <= kExactLimit;
    const Integer sum = small ? Integer::of(Type::u32, result.quotient.value + times.value) : result.quotient + times;
    result = {sum.within(0, largest), rest};
  };
  while (missing > 1) {
    const Integer times = floored(result.remainder.value.opaque_if_needed().term * inverse, missing);
    missing = std::floor(missing * kShortfall) + 1;
    take(times, reduced(result.remainder, times, divisor).within(0, (missing + 1) * divisor.value.high));
  }
  const Term done = is_less(result.remainder, divisor);
  take(pick(done, dividend.like(0), dividend.like(1)),
       pick(done, result.remainder, reduced(result.remainder, dividend.like(1), divisor)));
  return result;
}

Integer magnitude_of(const Integer& x) {
  if (!x.is_small()) return negated_if(is_negative(x), x).as(Type::u32).within(0, x.value.magnitude());
  if (x.value.low >= 0) return x.as(Type::u32);
  const double least = std::max(0.0, -x.value.high);
  return Integer::of(Type::u32, FloatInt::between(x.value.shader, abs(x.value.term), least, x.value.magnitude()));
}

}  // namespace

DivisionResult divide(const Integer& dividend, const Integer& divisor) {
  const Integer zero = dividend.like(0);
  const Term by_zero = is_same(divisor, zero);
  if (by_zero.known() == 1) return {zero, zero};
  const Integer size = magnitude_of(divisor);
  const Integer safe = pick(by_zero, size.like(1), size).within(1, size.value.high);
  const DivisionResult sizes = divide_unsigned(magnitude_of(dividend), safe);
  const Integer remainder = sizes.remainder.within(0, safe.value.high - 1).as(dividend.type);
  const Term opposite = binary(Op::bit_xor, is_negative(dividend), is_negative(divisor));
  // A remainder by the 1 that stands in for 0 is 0 already.
  return {pick(by_zero, zero, negated_if(opposite, sizes.quotient.as(dividend.type))),
          negated_if(is_negative(dividend), remainder)};
}

}  // namespace polykern::gles2::texels
