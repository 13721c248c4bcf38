#include "backends/gles2/texels/emulate/float_bits.hpp"

#include <cfloat>
#include <cmath>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

// Within the high half of a float's bits.
constexpr double kSign = 0x8000;
constexpr double kExponentUnit = 0x80;
constexpr double kInfinityBits = 0x7F80;
constexpr double kNaNBits = 0x7FC0;

constexpr double kBias = 127;
constexpr double kFractionUnits = 0x1p23;

/// `log2` is near enough for one step to correct it.
Normalised by_logarithm(const Machine& machine, Term size) {
  const Term estimate = lesser(greater(size.apply(Op::log2).apply(Op::floor), -126), 126);
  const Whole exponent = Whole::between(machine, estimate, -126, 126);
  const Term scaled = size * power_of_two(0 - exponent);
  return {select(scaled >= 2, scaled * 0.5, select(scaled < 1, scaled * 2, scaled)),
          pick(scaled >= 2, exponent + 1, pick(scaled < 1, exponent - 1, exponent)).within(-126, 127)};
}

/// Multiplying by a power of two is exact on any driver.
Normalised by_bisection(const Machine& machine, Term size) {
  const Term small = size < 1;
  Whole places = Whole::constant(machine, 0);
  for (int step = 64; step >= 1; step /= 2) {
    const Term moves = select(small, size < std::ldexp(2, -step), size >= std::ldexp(1, step));
    size = select(moves, size * select(small, size.like(std::ldexp(1, step)), std::ldexp(1, -step)), size);
    places = pick(moves, places + step, places);
  }
  return {size, pick(small, 0 - places, places).within(-126, 127)};
}

}  // namespace

Normalised normalised(const Machine& machine, Term size) {
  return machine.driver->exact_exp2 ? by_logarithm(machine, size) : by_bisection(machine, size);
}

Halves bits_of_float(const Machine& machine, Term x) {
  const auto constant = [&](double value) { return Whole::constant(machine, value); };
  const Term size = abs(x);
  const auto [significand, exponent] = normalised(machine, size);
  const Whole fraction = Whole::between(machine, (significand - 1) * kFractionUnits, 0, kFractionUnits - 1);
  const Whole high = (exponent + kBias) * kExponentUnit + quotient(fraction, kHalf);

  const Term number = machine.is_number(x);
  const Term tiny = size < FLT_MIN;
  const Term infinite = equal(size, machine.opaque(kInfinity));
  const Whole unsigned_high = pick(tiny, constant(0), pick(infinite, constant(kInfinityBits), high));
  const Whole signed_high = unsigned_high + pick(machine.is_signed(x), constant(kSign), constant(0));
  return {pick(number, signed_high, constant(kNaNBits)),
          pick(number & !(tiny | infinite), modulo(fraction, kHalf), constant(0))};
}

Term float_of_bits(const Halves& bits) {
  const Machine& machine = bits.high.machine;
  const Term positive = is_less(bits.high, bits.high.like(kSign));
  const Whole high = pick(positive, bits.high, bits.high - kSign).within(0, kSign - 1);
  const Whole biased = quotient(high, kExponentUnit);
  const Whole fraction = modulo(high, kExponentUnit) * kHalf + bits.low;

  const Term significand = machine.end_sum(fraction.sealed().term * (1 / kFractionUnits) + 1);
  const Term normal = significand * power_of_two((biased - kBias).within(-126, 127));
  const Term special = select(is_same(fraction, high.like(0)), machine.opaque(kInfinity), machine.opaque(kNaN));
  const Term size = select(is_same(biased, high.like(0)), machine.opaque(0),
                           select(is_same(biased, high.like(255)), special, normal));
  return machine.negated_if(!positive, size);
}

Term truncated(Term x) {
  const auto is_rounded = [&](Value value) {
    const Op maker = x.builder->definition(value).op;
    return maker == Op::floor || maker == Op::ceil;
  };
  const Instruction& maker = x.builder->definition(x.value);
  const bool chooses_rounded = maker.op == Op::select && is_rounded(maker.operands[1]) && is_rounded(maker.operands[2]);
  return is_rounded(x.value) || chooses_rounded ? x : select(x < 0, x.apply(Op::ceil), x.apply(Op::floor));
}

Term nearest_float(const Integer& x) {
  const Machine& machine = x.value.machine;
  // The sum turns -0 into 0.
  return machine.end_sum(x.value.term) + machine.opaque(0);
}

Integer saturated(const Machine& machine, Type type, Term x) {
  const auto least = static_cast<double>(bounds_of(type).low);
  const auto most = static_cast<double>(bounds_of(type).high);
  // The largest integer is no float: its nearest is one more.
  const Term clamped = lesser(greater(select(machine.is_number(x), truncated(x), 0), least), most + 1);
  const Integer below = Integer::of(type, Whole::between(machine, clamped, least, most));
  const Integer limited = pick(clamped >= most + 1, below.like(bounds_of(type).high), below);
  return {type, below.value, limited.halves()};
}

Integer wrapped(const Machine& machine, Term x) {
  // From 2^55 on, a float has none of the low 32 bits.
  constexpr double kEnd = 0x1p55;
  const Term whole = select(machine.is_number(x) & (abs(x) < kEnd), truncated(x), 0);
  return Integer::of(Type::i32, Whole::between(machine, whole, -kEnd, kEnd));
}

}  // namespace polykern::gles2::texels
