// JavaScript's operators and conversions on numbers, booleans and undefined.
#pragma once

#include <optional>
#include <string_view>

#include "ir/builder.hpp"
#include "ir/js/lower/term.hpp"

namespace polykern::ir::js {

class Operators {
 public:
  explicit Operators(Builder& builder) : builder_(builder) {}

  /// A number, rounded to float32 unless it is whole or the kernel has doubles.
  Value literal(double value);
  /// From a value of any type.
  Primitive of(Value value);
  Primitive undefined();
  Value tag(Tag tag) { return builder_.i32(static_cast<std::int32_t>(tag)); }

  Value number(const Primitive& primitive);
  Value truth(const Primitive& primitive);
  Value has_tag(const Primitive& primitive, Tag which) { return builder_.apply(Op::eq, {primitive.tag, tag(which)}); }
  [[nodiscard]] std::optional<double> known(Value value) const;
  [[nodiscard]] bool is_undefined(const Primitive& primitive) const;

  /// ToInt32, as an i32.
  Value int32(Value number);
  /// Whether `low <= number < end`.
  Value is_between(Value number, double low, double end);

  Primitive unary(std::string_view symbol, const Primitive& operand);
  Primitive binary(std::string_view symbol, const Primitive& left, const Primitive& right);

  Primitive select(Value condition, const Primitive& if_true, const Primitive& if_false);

 private:
  Value equal(const Primitive& left, const Primitive& right, bool strict);

  Builder& builder_;
};

}  // namespace polykern::ir::js
