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
Normalized by_logarithm(const ShaderBuilder& shader, Term size) {
  const Term estimate = lesser(greater(size.apply(Op::log2).apply(Op::floor), -126), 126);
  const FloatInt exponent = FloatInt::between(shader, estimate, -126, 126);
  const Term scaled = size * power_of_two(0 - exponent);
  return {select(scaled >= 2, scaled * 0.5, select(scaled < 1, scaled * 2, scaled)),
          pick(scaled >= 2, exponent + 1, pick(scaled < 1, exponent - 1, exponent)).within(-126, 127)};
}

/// Multiplying by a power of two is exact on any driver.
Normalized by_bisection(const ShaderBuilder& shader, Term size) {
  const Term small = size < 1;
  FloatInt places = FloatInt::constant(shader, 0);
  for (int step = 64; step >= 1; step /= 2) {
    const Term moves = select(small, size < std::ldexp(2, -step), size >= std::ldexp(1, step));
    size = select(moves, size * select(small, size.like(std::ldexp(1, step)), std::ldexp(1, -step)), size);
    places = pick(moves, places + step, places);
  }
  return {size, pick(small, 0 - places, places).within(-126, 127)};
}

}  // namespace

Normalized normalized(const ShaderBuilder& shader, Term size) {
  return shader.driver->quirks.inexact_exp2 ? by_bisection(shader, size) : by_logarithm(shader, size);
}

Halves bits_of_float(const ShaderBuilder& shader, Term x) {
  const auto constant = [&](double value) { return FloatInt::constant(shader, value); };
  const Term size = abs(x);
  const auto [significand, exponent] = normalized(shader, size);
  const FloatInt fraction = FloatInt::between(shader, (significand - 1) * kFractionUnits, 0, kFractionUnits - 1);
  const FloatInt high = (exponent + kBias) * kExponentUnit + quotient(fraction, kHalf);

  const Term number = shader.is_number(x);
  const Term tiny = size < FLT_MIN;
  const Term infinite = equal(size, shader.opaque(kInfinity));
  const FloatInt unsigned_high = pick(tiny, constant(0), pick(infinite, constant(kInfinityBits), high));
  const FloatInt signed_high = unsigned_high + pick(shader.is_signed(x), constant(kSign), constant(0));
  return {pick(number, signed_high, constant(kNaNBits)),
          pick(number & !(tiny | infinite), modulo(fraction, kHalf), constant(0))};
}

Term float_of_bits(const Halves& bits) {
  const ShaderBuilder& shader = bits.high.shader;
  const Term positive = is_less(bits.high, bits.high.like(kSign));
  const FloatInt high = pick(positive, bits.high, bits.high - kSign).within(0, kSign - 1);
  const FloatInt biased = quotient(high, kExponentUnit);
  const FloatInt fraction = modulo(high, kExponentUnit) * kHalf + bits.low;

  const Term significand = shader.opaque_sum(fraction.opaque_if_needed().term * (1 / kFractionUnits) + 1);
  const Term normal = significand * power_of_two((biased - kBias).within(-126, 127));
  const Term special = select(is_same(fraction, high.like(0)), shader.opaque(kInfinity), shader.opaque(kNaN));
  const Term size =
      select(is_same(biased, high.like(0)), shader.opaque(0), select(is_same(biased, high.like(255)), special, normal));
  return shader.negated_if(!positive, size);
}

Term truncated(Term x) {
  const auto is_rounded = [&](Value value) {
    const Op definition = x.builder->definition(value).op;
    return definition == Op::floor || definition == Op::ceil;
  };
  const Instruction& definition = x.builder->definition(x.value);
  const bool chooses_rounded =
      definition.op == Op::select && is_rounded(definition.operands[1]) && is_rounded(definition.operands[2]);
  return is_rounded(x.value) || chooses_rounded ? x : select(x < 0, x.apply(Op::ceil), x.apply(Op::floor));
}

Term nearest_float(const Integer& x) {
  const ShaderBuilder& shader = x.value.shader;
  // The sum turns -0 into 0.
  return shader.opaque_sum(x.value.term) + shader.opaque(0);
}

Integer saturated(const ShaderBuilder& shader, Type type, Term x) {
  const auto least = static_cast<double>(bounds_of(type).low);
  const auto most = static_cast<double>(bounds_of(type).high);
  // The largest integer is no float: its nearest is one more.
  const Term clamped = lesser(greater(select(shader.is_number(x), truncated(x), 0), least), most + 1);
  const Integer below = Integer::of(type, FloatInt::between(shader, clamped, least, most));
  const Integer limited = pick(clamped >= most + 1, below.like(bounds_of(type).high), below);
  return {type, below.value, limited.halves()};
}

Integer wrapped(const ShaderBuilder& shader, Term x) {
  // From 2^55 on, a float has none of the low 32 bits.
  constexpr double kEnd = 0x1p55;
  const Term whole = select(shader.is_number(x) & (abs(x) < kEnd), truncated(x), 0);
  return Integer::of(Type::i32, FloatInt::between(shader, whole, -kEnd, kEnd));
}

}  // namespace polykern::gles2::texels
