// Algebraic identities that hold for every operand: NaN, infinities, signed zeros and wrapping included.
#include <cmath>

#include "ir/builder.hpp"

namespace polykern::ir {
namespace {

/// The operand of the instruction that made `value`, if that is an `op`.
Value operand_of(const Builder& builder, Value value, Op op) {
  const Instruction& def = builder.definition(value);
  return def.op == op ? def.operands[0] : Value{};
}

Value with_integer_constant(Builder& builder, Op op, Value left, Value right, Constant constant) {
  const bool zero = constant.bits == 0;
  const bool one = constant.bits == 1;
  const bool all_ones = constant == Constant::of_integer(constant.type, -1);
  const Instruction& def = builder.definition(left);
  switch (op) {
    case Op::sub: return builder.apply(Op::add, {left, builder.apply(Op::neg, {right})});
    case Op::add:
      if (def.op == Op::add && builder.constant_of(def.operands[1])) {
        return builder.apply(Op::add, {def.operands[0], builder.apply(Op::add, {def.operands[1], right})});
      }
      [[fallthrough]];
    case Op::bit_xor:
    case Op::shl:
    case Op::shr: return zero ? left : Value{};
    case Op::mul:
    case Op::div:
      if (zero) return right;
      return one ? left : Value{};
    case Op::rem: return zero || one ? builder.constant(constant.type, 0) : Value{};
    case Op::bit_and:
      if (zero) return right;
      return all_ones ? left : Value{};
    case Op::bit_or:
      if (zero) return left;
      return all_ones ? right : Value{};
    default: return {};
  }
}

/// Up to here a whole power is multiplied out, which keeps whole numbers whole and loses a few ulp at most.
constexpr double kMaxMultipliedPower = 8;

Value multiplied_out(Builder& builder, Value base, unsigned exponent) {
  Value product = builder.constant(base.type, 1);
  for (; exponent != 0; exponent >>= 1U) {
    if ((exponent & 1U) != 0) product = builder.apply(Op::mul, {product, base});
    if (exponent > 1) base = builder.apply(Op::mul, {base, base});
  }
  return product;
}

Value with_float_constant(Builder& builder, Op op, Value left, Constant constant) {
  const double value = constant.real();
  if (op == Op::pow && value >= 0 && value <= kMaxMultipliedPower && value == std::trunc(value)) {
    return multiplied_out(builder, left, static_cast<unsigned>(value));
  }
  if ((op == Op::mul || op == Op::div) && value == 1) return left;
  if (value == 0 && op == (std::signbit(value) ? Op::add : Op::sub)) return left;
  // A number's quotient stays one, so that flooring it can be exact.
  int exponent = 0;
  if (op == Op::div && constant.type != Type::number && std::abs(std::frexp(value, &exponent)) == 0.5 &&
      std::abs(exponent) < 126) {
    return builder.apply(Op::mul, {left, builder.constant(constant.type, 1 / value)});
  }
  return {};
}

Value with_itself(Builder& builder, Op op, Value operand) {
  if (op == Op::min || op == Op::max || op == Op::bit_and || op == Op::bit_or) return operand;
  if (op == Op::lt) return builder.boolean(false);
  if (is_float(operand.type)) return {};
  if (op == Op::sub || op == Op::bit_xor) return builder.constant(operand.type, 0);
  return info(op).typing == Typing::compare ? builder.boolean(op != Op::ne) : Value{};
}

Value negation(Builder& builder, Value operand) {
  const Instruction& def = builder.definition(operand);
  if (def.op == Op::bit_not) return def.operands[0];
  if (def.op == Op::eq || def.op == Op::ne) return builder.apply(def.op == Op::eq ? Op::ne : Op::eq, def.operands);
  if ((def.op == Op::lt || def.op == Op::le) && is_integer(def.operands[0].type)) {
    return builder.apply(def.op == Op::lt ? Op::le : Op::lt, {def.operands[1], def.operands[0]});
  }
  return {};
}

/// The boolean of which this is 1 or 0, if there is one.
Value boolean_behind(const Builder& builder, Value number) {
  const Instruction& def = builder.definition(number);
  const auto is = [&](std::size_t operand, double value) {
    return builder.constant_of(def.operands[operand]) == Constant::of(number.type, value);
  };
  return def.op == Op::select && is(1, 1) && is(2, 0) ? def.operands[0] : Value{};
}

/// JavaScript compares two booleans as numbers.
Value booleans_compared(Builder& builder, Op op, Value left, Value right) {
  const Value first = boolean_behind(builder, left);
  const Value second = boolean_behind(builder, right);
  if (!first || !second) return {};
  const Value differ = builder.apply(Op::bit_xor, {first, second});
  return op == Op::ne ? differ : builder.apply(Op::bit_not, {differ});
}

Value selection(Builder& builder, Value condition, Value if_true, Value if_false) {
  if (const auto known = builder.constant_of(condition)) return known->bits != 0 ? if_true : if_false;
  if (if_true == if_false) return if_true;
  if (const Value opposite = operand_of(builder, condition, Op::bit_not)) {
    return builder.select(opposite, if_false, if_true);
  }
  if (if_true.type != Type::boolean) return {};
  const auto is = [&](Value value, bool truth) {
    return builder.constant_of(value) == Constant{Type::boolean, truth ? 1U : 0U};
  };
  if (if_false == condition || is(if_false, false)) return builder.apply(Op::bit_and, {condition, if_true});
  if (if_true == condition || is(if_true, true)) return builder.apply(Op::bit_or, {condition, if_false});
  if (is(if_true, false)) return builder.apply(Op::bit_and, {builder.apply(Op::bit_not, {condition}), if_false});
  if (is(if_false, true)) return builder.apply(Op::bit_or, {builder.apply(Op::bit_not, {condition}), if_true});
  return {};
}

Value conversion(Builder& builder, Op op, Type type, Value operand) {
  if (op == Op::convert && operand.type == type) return operand;
  if (op == Op::bitcast) {
    const Value original = operand_of(builder, operand, Op::bitcast);
    return original.type == type ? original : Value{};
  }
  // An integer's low 32 bits survive every type but f32.
  const Value original = operand_of(builder, operand, Op::convert);
  const bool keeps_low_bits = op == Op::wrap ? operand.type != Type::f32 && !is_integer64(original.type)
                                             : is_integer(operand.type) && (type == Type::i32 || type == Type::u32);
  return is_integer(original.type) && keeps_low_bits ? builder.convert(type, original) : Value{};
}

bool is_rounded(const Builder& builder, Value value) {
  const Instruction& def = builder.definition(value);
  return def.op == Op::floor || def.op == Op::ceil || def.op == Op::trunc || def.op == Op::round ||
         (def.op == Op::convert && is_integer(def.operands[0].type));
}

/// `(c ? 1 : 0) != 0` is `c`, and a cast of it is a choice between two constants.
Value through_constant_choice(Builder& builder, const Instruction& instruction) {
  const Instruction& choice = builder.definition(instruction.operands[0]);
  if (choice.op != Op::select || !builder.constant_of(choice.operands[1]) || !builder.constant_of(choice.operands[2]) ||
      (instruction.operands.size() == 2 && !builder.constant_of(instruction.operands[1]))) {
    return {};
  }
  const auto on = [&](Value arm) {
    Instruction folded = instruction;
    folded.operands[0] = arm;
    return builder.append(std::move(folded));
  };
  const Value if_true = on(choice.operands[1]);
  return builder.select(choice.operands[0], if_true, on(choice.operands[2]));
}

}  // namespace

Value Builder::apply_identities(const Instruction& instruction) {
  const Op op = instruction.op;
  const std::vector<Value>& operands = instruction.operands;
  const Typing typing = info(op).typing;
  if (typing == Typing::select) return selection(*this, operands[0], operands[1], operands[2]);
  if (typing == Typing::cast || typing == Typing::compare) {
    if (const Value choice = through_constant_choice(*this, instruction)) return choice;
  }
  if (typing == Typing::cast) return conversion(*this, op, instruction.result.type, operands[0]);
  if (operands.size() == 2) {
    if (operands[0] == operands[1]) return with_itself(*this, op, operands[0]);
    const auto constant = constant_of(operands[1]);
    if (!constant)
      return op == Op::eq || op == Op::ne ? booleans_compared(*this, op, operands[0], operands[1]) : Value{};
    return is_float(constant->type) ? with_float_constant(*this, op, operands[0], *constant)
                                    : with_integer_constant(*this, op, operands[0], operands[1], *constant);
  }
  switch (op) {
    case Op::bit_not: return negation(*this, operands[0]);
    case Op::neg: return operand_of(*this, operands[0], Op::neg);
    case Op::fround: return operands[0].type == Type::f32 ? operands[0] : Value{};
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::round: return is_rounded(*this, operands[0]) ? operands[0] : Value{};
    default: return {};
  }
}

}  // namespace polykern::ir
