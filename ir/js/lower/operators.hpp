// JavaScript's operators and conversions on numbers, booleans and undefined.
#pragma once

#include <optional>
#include <string_view>

#include "ir/builder.hpp"
#include "ir/js/lower/js_value.hpp"

namespace polykern::ir::js {

class Operators {
 public:
  explicit Operators(Builder& builder) : builder_(builder) {}

  Value literal(double value) { return builder_.constant(Type::number, value); }
  /// From a value of any type.
  Primitive of(Value value);
  Primitive undefined();
  /// What is read where an array has no element.
  Primitive absent();
  Value tag(TypeTag tag) { return builder_.i32(static_cast<std::int32_t>(tag)); }

  Value number(const Primitive& primitive);
  Value truth(const Primitive& primitive);
  Value has_tag(const Primitive& primitive, TypeTag which) {
    return builder_.apply(Op::eq, {primitive.tag, tag(which)});
  }
  [[nodiscard]] std::optional<double> known(Value value) const;
  [[nodiscard]] bool is_undefined(const Primitive& primitive) const;
  Value is_absent(const Primitive& primitive) { return primitive.absent ? primitive.absent : builder_.boolean(false); }

  /// ToInt32, as an i32.
  Value int32(Value number);
  /// The value that an element of this type is given for a number. Up to 32 bits, an integer wraps as in a typed array.
  Value stored(Value number, Element element);
  /// Whether `0 <= number < end`.
  Value is_index(Value number, Value end);

  Primitive unary(std::string_view symbol, const Primitive& operand);
  Primitive binary(std::string_view symbol, const Primitive& left, const Primitive& right);

  Primitive select(Value condition, const Primitive& if_true, const Primitive& if_false);

 private:
  Value equal(const Primitive& left, const Primitive& right, bool strict);

  Builder& builder_;
};

}  // namespace polykern::ir::js
