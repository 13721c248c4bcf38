// An f64 made of an i64 and two f32, for kernels that use f64 only to keep whole numbers exact.
//
// A whole number is exact up to 2^62, and rounds past 2^53 as a double does. Anything else is a float32. Where that has
// lost digits of a large number it carries a bound on its error, and a decision that falls within the bound is given
// up.
#pragma once

#include <functional>

#include "ir/term.hpp"

namespace polykern::ir {

struct SoftDouble {
  Term real;     ///< f32: the number, rounded.
  Term floor;    ///< i64, if `floored`.
  Term floored;  ///< Boolean: `floor` is exact.
  Term whole;    ///< Boolean: `floor` is the number itself.
  Term slack;    ///< f32: how far `real` may be from a number that is not `whole`. Infinite after an overflow.
};

class SoftDoubles {
 public:
  /// `give_up` gets each condition under which a result may be wrong.
  SoftDoubles(Builder& builder, std::function<void(Term)> give_up) : builder_(builder), give_up_(std::move(give_up)) {}

  SoftDouble constant(double value);
  /// From an integer or an f32.
  SoftDouble from(Term value);
  /// From the i64 that has a double's bits, and back.
  static SoftDouble from_bits(Term bits);
  Term bits_of(const SoftDouble& number);
  /// As `Op::convert`, to any other type.
  Term to(Type type, const SoftDouble& number);
  /// As `Op::wrap`.
  Term wrapped(const SoftDouble& number);

  /// Any operation of `Typing::same` on one or two operands. One of one operand ignores `b`.
  SoftDouble apply(Op op, const SoftDouble& a, const SoftDouble& b);
  Term compare(Op op, const SoftDouble& a, const SoftDouble& b);
  static SoftDouble choose(Term condition, const SoftDouble& if_true, const SoftDouble& if_false);

 private:
  Term truth(bool value) { return term(builder_, builder_.boolean(value)); }
  SoftDouble exact(Term integer, Term real);
  static SoftDouble inexact(Term real, Term error, Term overflowed);
  SoftDouble arithmetic(Op op, const SoftDouble& a, const SoftDouble& b);
  SoftDouble quotient(const SoftDouble& a, const SoftDouble& b);
  SoftDouble remainder(const SoftDouble& a, const SoftDouble& b);
  SoftDouble rounded(Op op, const SoftDouble& number);
  SoftDouble power(const SoftDouble& base, const SoftDouble& exponent);
  SoftDouble root(Op op, const SoftDouble& number);
  void require_accurate(const SoftDouble& number);

  Builder& builder_;
  std::function<void(Term)> give_up_;
};

}  // namespace polykern::ir
