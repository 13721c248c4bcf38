#include "ir/js/lower/operators.hpp"

#include <cmath>
#include <map>

namespace polykern::ir::js {

Primitive Operators::of(Value value) {
  if (value.type == Type::boolean) return {value, tag(TypeTag::boolean)};
  return {builder_.convert(Type::number, value), tag(TypeTag::number)};
}

Primitive Operators::undefined() { return {literal(std::nan("")), tag(TypeTag::undefined)}; }

Primitive Operators::absent() {
  return {.value = literal(0), .tag = tag(TypeTag::number), .absent = builder_.boolean(true)};
}

Value Operators::number(const Primitive& primitive) {
  return primitive.value.type == Type::boolean ? builder_.select(primitive.value, literal(1), literal(0))
                                               : primitive.value;
}

Value Operators::truth(const Primitive& primitive) {
  if (primitive.truth) return primitive.truth;
  const Value value = primitive.value;
  if (value.type == Type::boolean) return value;
  const Value nonzero = builder_.apply(Op::ne, {value, literal(0)});
  return builder_.apply(Op::bit_and, {nonzero, builder_.apply(Op::eq, {value, value})});
}

std::optional<double> Operators::known(Value value) const {
  const auto constant = builder_.constant_of(value);
  return constant ? std::optional(constant->real()) : std::nullopt;
}

bool Operators::is_undefined(const Primitive& primitive) const {
  return known(primitive.tag) == static_cast<double>(TypeTag::undefined);
}

// The `trunc` changes nothing, but it marks a quotient under it as one that must be exact.
Value Operators::int32(Value number) { return builder_.cast(Op::wrap, Type::i32, builder_.apply(Op::trunc, {number})); }

Value Operators::stored(Value number, Element element) {
  const Type type = value_type(element);
  if (!is_integer(type)) return builder_.convert(type, number);
  if (size_of(element) <= sizeof(std::int32_t)) return builder_.convert(type, int32(number));
  const Value whole = builder_.apply(Op::trunc, {number});
  // A negative number wraps into u64, so that adding it subtracts.
  return builder_.select(builder_.apply(Op::lt, {whole, literal(0)}),
                         builder_.convert(type, builder_.convert(Type::i64, whole)), builder_.convert(type, whole));
}

Value Operators::is_index(Value number, Value end) {
  const Value above = builder_.apply(Op::le, {literal(0), number});
  return builder_.apply(Op::bit_and, {above, builder_.apply(Op::lt, {number, end})});
}

Primitive Operators::unary(std::string_view symbol, const Primitive& operand) {
  if (symbol == "-") return of(builder_.apply(Op::neg, {number(operand)}));
  if (symbol == "~") return of(builder_.apply(Op::bit_not, {int32(number(operand))}));
  return of(number(operand));
}

Primitive Operators::binary(std::string_view symbol, const Primitive& left, const Primitive& right) {
  static const std::map<std::string_view, Op> kOnNumbers{{"+", Op::add}, {"-", Op::sub}, {"*", Op::mul},
                                                         {"/", Op::div}, {"%", Op::rem}, {"<", Op::lt},
                                                         {"<=", Op::le}, {">", Op::lt},  {">=", Op::le}};
  static const std::map<std::string_view, Op> kOnBits{{"&", Op::bit_and}, {"|", Op::bit_or}, {"^", Op::bit_xor},
                                                      {"<<", Op::shl},    {">>", Op::shr},   {">>>", Op::shr}};
  const Value a = number(left);
  const Value b = number(right);
  if (const auto op = kOnNumbers.find(symbol); op != kOnNumbers.end()) {
    return of(symbol[0] == '>' ? builder_.apply(op->second, {b, a}) : builder_.apply(op->second, {a, b}));
  }
  if (const auto op = kOnBits.find(symbol); op != kOnBits.end()) {
    const Type type = symbol == ">>>" ? Type::u32 : Type::i32;
    return of(builder_.apply(op->second, {builder_.convert(type, int32(a)), builder_.convert(type, int32(b))}));
  }
  if (symbol == "**") return of(builder_.apply(Op::pow, {a, b}));
  const Value same = equal(left, right, symbol.size() == 3);
  return of(symbol[0] == '!' ? builder_.apply(Op::bit_not, {same}) : same);
}

Value Operators::equal(const Primitive& left, const Primitive& right, bool strict) {
  Value same = builder_.apply(Op::eq, {number(left), number(right)});
  if (strict) same = builder_.apply(Op::bit_and, {same, builder_.apply(Op::eq, {left.tag, right.tag})});
  const Value both_undefined =
      builder_.apply(Op::bit_and, {has_tag(left, TypeTag::undefined), has_tag(right, TypeTag::undefined)});
  return builder_.apply(Op::bit_or, {same, both_undefined});
}

Primitive Operators::select(Value condition, const Primitive& if_true, const Primitive& if_false) {
  return {.value = builder_.select(condition, number(if_true), number(if_false)),
          .tag = builder_.select(condition, if_true.tag, if_false.tag),
          .absent = builder_.select(condition, is_absent(if_true), is_absent(if_false))};
}

}  // namespace polykern::ir::js
