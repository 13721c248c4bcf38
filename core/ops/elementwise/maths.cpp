// The functions of real numbers, and rounding.
#include <polykern/operations/elementwise.hpp>

#include <cmath>
#include <numbers>

#include "core/ops/elementwise/formula.hpp"
#include "ir/lower/maths/erf.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern {
namespace core::ops {
namespace {

template <ir::Op Operation>
Term rounding(const Operands& x) {
  return x.are_real() ? x[0].apply(Operation) : x[0];
}

Term rounded_to_even(const Operands& x) {
  if (!x.are_real()) return x[0];
  const Term up = x[0].apply(ir::Op::round);
  const Term is_odd = unequal((up * 0.5).apply(ir::Op::floor), up * 0.5);
  return select(equal(up - 0.5, x[0]) & is_odd & (abs(up) <= std::ldexp(1, ir::precision_of(up.type()) - 1)), up - 1,
                up);
}

Term sign_of_operand(const Operands& x) {
  if (x.are_real()) return x[0].apply(ir::Op::sign);
  return is_unsigned(x[0].type()) ? lesser(x[0], 1) : greater(lesser(x[0], 1), -1);
}

Term log_of_sum(const Operands& x) {
  const Term lesser_share = (-abs(x[0] - x[1])).apply(ir::Op::exp);
  // Two equal infinities have no difference.
  return select(equal(x[0], x[1]), x[0] + std::numbers::ln2, greater(x[0], x[1]) + lesser_share.apply(ir::Op::log1p));
}

}  // namespace
}  // namespace core::ops

using namespace core::ops;
using ir::Op;

Tensor floor(const Tensor& x) { return evaluate({as_given, rounding<Op::floor>}, {x}); }
Tensor ceil(const Tensor& x) { return evaluate({as_given, rounding<Op::ceil>}, {x}); }
Tensor trunc(const Tensor& x) { return evaluate({as_given, rounding<Op::trunc>}, {x}); }
Tensor round(const Tensor& x) { return evaluate({as_given, rounded_to_even}, {x}); }
Tensor sign(const Tensor& x) { return evaluate({as_given, sign_of_operand}, {x}); }

Tensor sqrt(const Tensor& x) { return evaluate({as_reals, unary<Op::sqrt>}, {x}); }
Tensor rsqrt(const Tensor& x) {
  return evaluate({as_reals, [](const Operands& it) { return 1 / it[0].apply(Op::sqrt); }}, {x});
}
Tensor cbrt(const Tensor& x) { return evaluate({as_reals, unary<Op::cbrt>}, {x}); }
Tensor exp(const Tensor& x) { return evaluate({as_reals, unary<Op::exp>}, {x}); }
Tensor expm1(const Tensor& x) { return evaluate({as_reals, unary<Op::expm1>}, {x}); }
Tensor log(const Tensor& x) { return evaluate({as_reals, unary<Op::log>}, {x}); }
Tensor log1p(const Tensor& x) { return evaluate({as_reals, unary<Op::log1p>}, {x}); }
Tensor log2(const Tensor& x) { return evaluate({as_reals, unary<Op::log2>}, {x}); }
Tensor log10(const Tensor& x) { return evaluate({as_reals, unary<Op::log10>}, {x}); }
Tensor sin(const Tensor& x) { return evaluate({as_reals, unary<Op::sin>}, {x}); }
Tensor cos(const Tensor& x) { return evaluate({as_reals, unary<Op::cos>}, {x}); }
Tensor tan(const Tensor& x) { return evaluate({as_reals, unary<Op::tan>}, {x}); }
Tensor asin(const Tensor& x) { return evaluate({as_reals, unary<Op::asin>}, {x}); }
Tensor acos(const Tensor& x) { return evaluate({as_reals, unary<Op::acos>}, {x}); }
Tensor atan(const Tensor& x) { return evaluate({as_reals, unary<Op::atan>}, {x}); }
Tensor sinh(const Tensor& x) { return evaluate({as_reals, unary<Op::sinh>}, {x}); }
Tensor cosh(const Tensor& x) { return evaluate({as_reals, unary<Op::cosh>}, {x}); }
Tensor tanh(const Tensor& x) { return evaluate({as_reals, unary<Op::tanh>}, {x}); }
Tensor asinh(const Tensor& x) { return evaluate({as_reals, unary<Op::asinh>}, {x}); }
Tensor acosh(const Tensor& x) { return evaluate({as_reals, unary<Op::acosh>}, {x}); }
Tensor atanh(const Tensor& x) { return evaluate({as_reals, unary<Op::atanh>}, {x}); }
Tensor atan2(const Argument& y, const Argument& x) { return evaluate({as_reals, binary<Op::atan2>}, {y, x}); }
Tensor hypot(const Argument& x, const Argument& y) { return evaluate({as_reals, binary<Op::hypot>}, {x, y}); }
Tensor logaddexp(const Argument& a, const Argument& b) { return evaluate({as_reals, log_of_sum}, {a, b}); }

Tensor reciprocal(const Tensor& x) {
  return evaluate({as_reals, [](const Operands& it) { return 1 / it[0]; }}, {x});
}

Tensor erf(const Tensor& x) {
  return evaluate({as_reals, [](const Operands& it) { return ir::erf(it[0]); }}, {x});
}

Tensor copysign(const Argument& size, const Argument& sign) {
  return evaluate({as_reals, [](const Operands& x) { return ir::signed_like(abs(x[0]), x[1]); }}, {size, sign});
}

}  // namespace polykern
