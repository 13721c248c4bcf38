#include "ir/evaluate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>

namespace polykern::ir {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

double lesser(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return kNaN;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

double round_half_up(double value) {
  const double below = std::floor(value);
  return std::copysign(value - below >= 0.5 ? below + 1 : below, value);
}

double power(double base, double exponent) {
  // C gives 1 for these.
  if (std::isnan(exponent) || (std::abs(base) == 1 && std::isinf(exponent))) return kNaN;
  return std::pow(base, exponent);
}

/// The C library's is an ulp off for some perfect cubes.
double cube_root(double value) {
  const double root = std::cbrt(value);
  const double whole = std::round(root);
  return whole * whole * whole == value ? whole : root;
}

double compute_real(Op op, double a, double b, double c) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return a / b;
    case Op::rem: return std::fmod(a, b);
    case Op::neg: return -a;
    case Op::abs: return std::abs(a);
    case Op::min: return lesser(a, b);
    case Op::max: return -lesser(-a, -b);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::trunc: return std::trunc(a);
    case Op::round: return round_half_up(a);
    case Op::fround: return static_cast<double>(static_cast<float>(a));
    case Op::sign: return a == 0 || std::isnan(a) ? a : std::copysign(1.0, a);
    case Op::fma: return std::fma(a, b, c);
    case Op::sqrt: return std::sqrt(a);
    case Op::rsqrt: return 1 / std::sqrt(a);
    case Op::cbrt: return cube_root(a);
    case Op::exp: return std::exp(a);
    case Op::expm1: return std::expm1(a);
    case Op::log: return std::log(a);
    case Op::log1p: return std::log1p(a);
    case Op::log2: return std::log2(a);
    case Op::log10: return std::log10(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::tanh: return std::tanh(a);
    case Op::asinh: return std::asinh(a);
    case Op::acosh: return std::acosh(a);
    case Op::atanh: return std::atanh(a);
    case Op::atan2: return std::atan2(a, b);
    case Op::hypot: return std::hypot(a, b);
    case Op::pow: return power(a, b);
    default: throw std::logic_error("not a float operation");
  }
}

/// Operands come sign- or zero-extended, and the caller wraps the result.
std::int64_t compute_integer(Op op, Type type, std::int64_t a, std::int64_t b) {
  const auto left = static_cast<std::uint64_t>(a);
  const auto right = static_cast<std::uint64_t>(b);
  const auto negated = static_cast<std::int64_t>(-left);
  const std::int64_t count = b & (is_integer64(type) ? 63 : 31);
  switch (op) {
    case Op::add: return static_cast<std::int64_t>(left + right);
    case Op::sub: return static_cast<std::int64_t>(left - right);
    case Op::mul: return static_cast<std::int64_t>(left * right);
    case Op::div:
      if (b == 0) return 0;
      return b == -1 ? negated : a / b;
    case Op::rem: return b == 0 || b == -1 ? 0 : a % b;
    case Op::neg: return negated;
    case Op::abs: return a < 0 ? negated : a;
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::bit_not: return ~a;
    case Op::shl: return static_cast<std::int64_t>(left << count);
    case Op::shr: return a >> count;
    case Op::clz: return is_integer64(type) ? std::countl_zero(left) : std::countl_zero(static_cast<std::uint32_t>(a));
    default: throw std::logic_error("not an integer operation");
  }
}

std::uint64_t compute_u64(Op op, std::uint64_t a, std::uint64_t b) {
  switch (op) {
    case Op::div: return b == 0 ? 0 : a / b;
    case Op::rem: return b == 0 ? 0 : a % b;
    case Op::abs: return a;
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::shr: return a >> (b & 63U);
    // The others give the same bits with a sign as without.
    default:
      return static_cast<std::uint64_t>(
          compute_integer(op, Type::i64, static_cast<std::int64_t>(a), static_cast<std::int64_t>(b)));
  }
}

template <typename Number>
bool compare(Op op, Number a, Number b) {
  switch (op) {
    case Op::eq: return a == b;
    case Op::ne: return a != b;
    case Op::lt: return a < b;
    default: return a <= b;
  }
}

Constant cast(Op op, Type result, Constant operand) {
  if (op == Op::bitcast) return {result, operand.bits};
  if (operand.type == Type::u64 && is_float(result)) {
    // Not through a double, which would round twice.
    return Constant::of(result,
                        result == Type::f32 ? static_cast<double>(static_cast<float>(operand.bits)) : operand.real());
  }
  if (!is_float(operand.type)) return Constant::of_integer(result, operand.integer());
  const double value = operand.real();
  if (op == Op::convert) return Constant::of(result, value);
  return Constant::of_integer(result, std::isfinite(value) ? static_cast<std::int64_t>(std::fmod(value, 0x1p32)) : 0);
}

Constant evaluate_real(Op op, Type result, std::span<const Constant> operands) {
  std::array<double, 3> values{};
  std::ranges::transform(operands, values.begin(), &Constant::real);

  const auto [a, b, c] = values;
  if (result == Type::boolean) return Constant::of_integer(result, compare(op, a, b) ? 1 : 0);
  if (op == Op::fma && result == Type::f32) {
    return Constant::of(result, std::fmaf(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)));
  }
  return Constant::of(result, compute_real(op, a, b, c));
}

}  // namespace

bool is_whole(double value) { return std::abs(value) <= kMaxWhole && std::trunc(value) == value; }

Constant evaluate(Op op, Type result, std::span<const Constant> operands) {
  const Typing typing = info(op).typing;
  if (typing == Typing::select) return operands[operands[0].bits != 0 ? 1 : 2];
  if (typing == Typing::cast) return cast(op, result, operands[0]);
  if (is_float(operands[0].type)) return evaluate_real(op, result, operands);
  if (operands[0].type == Type::u64) {
    const std::uint64_t a = operands.front().bits;
    const std::uint64_t b = operands.back().bits;
    return {result, typing == Typing::compare ? std::uint64_t{compare(op, a, b)} : compute_u64(op, a, b)};
  }

  const std::int64_t a = operands.front().integer();
  const std::int64_t b = operands.back().integer();
  if (typing == Typing::compare) return Constant::of_integer(result, compare(op, a, b) ? 1 : 0);
  return Constant::of_integer(result, compute_integer(op, result, a, b));
}

}  // namespace polykern::ir
