#include "ir/lower/maths/reduce_angle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

/// Each sums to pi/2. All parts but the last are so short that their products with a count of quarter turns are exact:
/// up to 2^13 of them in f32, and 2^20 in f64. An `fma` needs no exact product, and takes an f32 as far.
constexpr std::array kQuarterTurn{0x1.92p0, 0x1.fb4p-12, 0x1.444p-24, 0x1.68c234p-39};
constexpr std::array kWideQuarterTurn{0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104};

constexpr int kDigitBits = 24;
constexpr double kBase = 1 << kDigitBits;
/// The digits of 2/pi in that base, from the first after the point.
constexpr auto kTwoOverPi = std::to_array<std::uint64_t>(
    {0xA2F983, 0x6E4E44, 0x1529FC, 0x2757D1, 0xF534DD, 0xC0DB62, 0x95993C, 0x439041, 0xFE5163, 0xABDEBB,
     0xC561B7, 0x246E3A, 0x424DD2, 0xE00649, 0x2EEA09, 0xD1921C, 0xFE1DEB, 0x1CB129, 0xA73EE8, 0x8235F5,
     0x2EBB44, 0x84E99C, 0x7026B4, 0x5F7E41, 0x3991D6, 0x398353, 0x39F49C, 0x845F8B, 0xBDF928, 0x3B1FF8,
     0x97FFDE, 0x05980F, 0xEF2F11, 0x8B5A0A, 0x6D1F6D, 0x367ECF, 0x27CB09, 0xB74F46, 0x3F669E, 0x5FEA2D,
     0x7527BA, 0xC7EBE5, 0xF17B3D, 0x0739F7, 0x8A5292, 0xEA6BFB, 0x5FB11F, 0x8D5D08, 0x560330});
/// No double is within 2^-62 of a quarter turn, so this many digits after the point leave a full 53 bits.
constexpr std::size_t kFractionDigits = 6;

/// A float's digits are half as long, so that their products are exact.
constexpr int kShortDigitBits = kDigitBits / 2;
constexpr int kShortBase = 1 << kShortDigitBits;
/// No float is within 2^-30 of a quarter turn, so the columns after these would change no rest by more than 3e-6 of it.
constexpr std::size_t kShortColumns = 6;

std::uint32_t table_of_digits(Builder& builder) {
  const Slot table{.type = Type::i32, .length = kTwoOverPi.size(), .table = {kTwoOverPi.begin(), kTwoOverPi.end()}};
  const std::vector<Slot>& slots = builder.outline().slots;
  const auto known = std::ranges::find(slots, table);
  return known == slots.end() ? builder.add_slot(table) : static_cast<std::uint32_t>(known - slots.begin());
}

/// Takes the lowest digit off a whole number.
Term pop_digit(Term& number) {
  const Term whole = number;
  number = (whole * (1 / kBase)).apply(Op::floor);
  return whole - number * kBase;
}

/// Payne and Hanek's method, for a large, finite f64: long multiplication by 2/pi, of only the columns about the point.
/// Those above it are whole turns. Each column's sum is below 2^51, and so exact.
ReducedAngle reduce_large_double(Term angle) {
  Builder& builder = *angle.builder;
  // The angle is four digits times kBase^place, from place -2 up.
  const Term exponent = (bits_of(abs(angle)) >> 52).to(Type::i32) - 1023;
  const Term place = (exponent - 52 + 2 * kDigitBits) / kDigitBits - 2;
  Term whole = abs(angle) * power_of_two((-place * kDigitBits).to(Type::i64));
  const std::array digits{pop_digit(whole), pop_digit(whole), pop_digit(whole), pop_digit(whole)};

  // An index below 0 reads the zeros before the point.
  const std::uint32_t table = table_of_digits(builder);
  std::array<Term, kFractionDigits + digits.size()> factors{};
  for (int index = -1; Term & factor : factors)
    factor = angle.with(builder.load(table, (place + index++).value)).to(Type::f64);

  std::array<Term, kFractionDigits + 1> product{};
  Term carry = angle.like(0);
  for (std::size_t column = product.size(); column-- > 0;) {
    for (std::size_t digit = 0; digit < digits.size(); ++digit)
      carry = multiply_add(digits[digit], factors[column + digit], carry);
    product[column] = pop_digit(carry);
  }

  // From the first digit down, the sum is exact for as long as it cancels.
  const Term rounds_up = product[1] >= kBase / 2;
  Term fraction = select(rounds_up, angle.like(-1), 0);
  for (std::size_t column = 1; column < product.size(); ++column) fraction = fraction * kBase + product[column];
  const Term quarters = select(rounds_up, product[0] + 1, product[0]).to(Type::i32);
  const double scale = std::numbers::pi / 2 / std::pow(kBase, kFractionDigits);
  return {select(angle < 0, -quarters, quarters), signed_like(fraction * scale, angle)};
}

/// The first short digits of 2/pi, from two before the point. Each is within half the base of 0.
std::vector<Term> short_digits(Term like, std::size_t count) {
  std::vector<Term> digits(count, like.like(0));
  int carry = 0;
  for (std::size_t place = count; place-- > 2;) {
    const std::uint64_t pair = kTwoOverPi.at(place / 2 - 1);
    const int digit = static_cast<int>(place % 2 == 0 ? pair / kShortBase : pair % kShortBase) + carry;
    carry = digit > kShortBase / 2 ? 1 : 0;
    digits[place] = like.like(digit - carry * kShortBase);
  }
  digits[1] = like.like(carry);
  return digits;
}

/// The same method for an f32 from 2^11 up, with no table, loop or integer, all of which cost much in ESSL 1.00.
/// Each column's sum is below 2^24, and so exact.
ReducedAngle reduce_large_float(Term angle) {
  // A barrel shifter brings the angle below 2^23, and moves the digits of 2/pi along with it.
  constexpr std::array<std::size_t, 4> kShifts{4, 2, 2, 1};
  std::vector<Term> factors = short_digits(angle, std::reduce(kShifts.begin(), kShifts.end()) + kShortColumns + 2);
  for (const std::size_t shift : kShifts) {
    const double scale = std::pow(kShortBase, shift);
    const Term moves = abs(angle) >= 0x1p11 * scale;
    angle = select(moves, angle * (1 / scale), angle);
    for (std::size_t place = 0; place + shift < factors.size(); ++place)
      factors[place] = select(moves, factors[place + shift], factors[place]);
    factors.resize(factors.size() - shift);
  }

  const auto nearest = [](Term x) { return nearest_whole(x).whole; };
  const Term high = nearest(angle * (1.0 / kShortBase));
  const Term lower = multiply_add(high, angle.like(-kShortBase), angle);
  const Term middle = nearest(lower);
  const Term low = (lower - middle) * kShortBase;
  const auto column = [&](std::size_t place) {
    return multiply_add(high, factors[place + 2], multiply_add(middle, factors[place + 1], low * factors[place]));
  };
  const auto plus_column = [&](Term sum, std::size_t place) {
    return multiply_add(column(place), angle.like(1 / std::pow(kShortBase, place)), sum);
  };

  // From the first column down, the sum is exact for as long as it cancels.
  const Term first = plus_column(multiply_add(nearest(column(0) * 0.25), angle.like(-4), column(0)), 1);
  const Term quarters = nearest(plus_column(first, 2));
  Term fraction = first - quarters;
  for (std::size_t place = 2; place < kShortColumns; ++place) fraction = plus_column(fraction, place);
  return {quarters.to(Type::i32), fraction * (std::numbers::pi / 2)};
}

}  // namespace

double largest_modest_angle(Type type, Fma fma) { return type == Type::f32 && fma == Fma::absent ? 12000 : 0x1p20; }

// Cody and Waite's method.
ReducedAngle reduce_modest_angle(Term angle) {
  const Rounded quarters = nearest_whole(angle * (2 / std::numbers::pi));
  Term rest = angle;
  for (const double part : by_width(angle, kQuarterTurn, kWideQuarterTurn))
    rest = multiply_add(quarters.whole, angle.like(-part), rest);
  return {quarters.integer.to(Type::i32), rest};
}

ReducedAngle reduce_angle(Term angle) {
  Builder& builder = *angle.builder;
  const std::uint32_t quarters = builder.add_slot({.type = Type::i32});
  const std::uint32_t rest = builder.add_slot({.type = angle.type()});
  const auto give = [&](ReducedAngle reduced) {
    builder.store(quarters, (reduced.quarters & 3).value);
    builder.store(rest, reduced.rest.value);
  };
  give(reduce_modest_angle(angle));
  const Term large = abs(angle) > largest_modest_angle(angle.type(), angle.fma);
  if (angle.type() == Type::f32) {
    builder.if_(large.value, [&] { give(reduce_large_float(angle)); });
  } else {
    builder.if_((large & (abs(angle) < kInfinity)).value, [&] { give(reduce_large_double(angle)); });
  }
  return {angle.with(builder.load(quarters)), angle.with(builder.load(rest))};
}

}  // namespace polykern::ir
