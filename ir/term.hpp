// Lets a pass write an operation's expansion as a formula: `select(x < 0, -x, x)` builds three instructions.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ir/builder.hpp"

namespace polykern::ir {

/// Whether the target has an `Op::fma` that rounds once. Without it, no expansion makes one.
enum class Fma : std::uint8_t { absent, fused };

/// A value, and the builder that operations on it go to. A plain number beside a term takes the term's type.
struct Term {
  Builder* builder = nullptr;
  Fma fma = Fma::absent;
  Value value{};

  [[nodiscard]] Type type() const { return value.type; }
  [[nodiscard]] std::optional<double> known() const;

  [[nodiscard]] Term with(Value other) const { return {builder, fma, other}; }
  [[nodiscard]] Term like(double number) const { return with(builder->constant(type(), number)); }
  [[nodiscard]] static Term like(Term other) { return other; }
  [[nodiscard]] Term apply(Op op) const { return with(builder->apply(op, {value})); }
  [[nodiscard]] Term to(Type target) const { return with(builder->convert(target, value)); }
  [[nodiscard]] Term reinterpreted(Type target) const { return with(builder->cast(Op::bitcast, target, value)); }
};

template <typename Left, typename Right>
concept EitherIsTerm = std::same_as<Left, Term> || std::same_as<Right, Term>;

inline Term binary(Op op, Term left, Term right) {
  return left.with(left.builder->apply(op, {left.value, right.value}));
}
inline Term binary(Op op, Term left, double right) { return binary(op, left, left.like(right)); }
inline Term binary(Op op, double left, Term right) { return binary(op, right.like(left), right); }

#define POLYKERN_BINARY(name, op, first, second)     \
  template <typename Left, EitherIsTerm<Left> Right> \
  Term name(Left left, Right right) {                \
    return binary(Op::op, first, second);            \
  }
POLYKERN_BINARY(operator+, add, left, right)
POLYKERN_BINARY(operator-, sub, left, right)
POLYKERN_BINARY(operator*, mul, left, right)
POLYKERN_BINARY(operator/, div, left, right)
POLYKERN_BINARY(operator%, rem, left, right)
POLYKERN_BINARY(operator&, bit_and, left, right)
POLYKERN_BINARY(operator|, bit_or, left, right)
POLYKERN_BINARY(operator^, bit_xor, left, right)
POLYKERN_BINARY(operator<<, shl, left, right)
POLYKERN_BINARY(operator>>, shr, left, right)
POLYKERN_BINARY(operator<, lt, left, right)
POLYKERN_BINARY(operator<=, le, left, right)
POLYKERN_BINARY(operator>, lt, right, left)
POLYKERN_BINARY(operator>=, le, right, left)
POLYKERN_BINARY(equal, eq, left, right)
POLYKERN_BINARY(unequal, ne, left, right)
POLYKERN_BINARY(lesser, min, left, right)
POLYKERN_BINARY(greater, max, left, right)
#undef POLYKERN_BINARY

inline Term operator-(Term term) { return term.apply(Op::neg); }
inline Term operator!(Term term) { return term.apply(Op::bit_not); }
inline Term operator~(Term term) { return term.apply(Op::bit_not); }
inline Term abs(Term term) { return term.apply(Op::abs); }

template <typename Yes, EitherIsTerm<Yes> No>
Term select(Term condition, Yes if_true, No if_false) {
  if constexpr (std::same_as<Yes, Term>) {
    return condition.with(condition.builder->select(condition.value, if_true.value, if_true.like(if_false).value));
  } else {
    return select(condition, if_false.like(if_true), if_false);
  }
}

/// What an instruction becomes, given its operands in the new kernel; nothing, to keep it.
using Rule = std::function<std::optional<Term>(const Instruction&, const std::vector<Term>&)>;

/// Rebuilds a kernel, asking `rule` about each pure instruction that has operands.
Kernel expand(const Kernel& kernel, Fma fma, const Rule& rule);

inline Term term(Builder& builder, Value value) { return {.builder = &builder, .value = value}; }

}  // namespace polykern::ir
