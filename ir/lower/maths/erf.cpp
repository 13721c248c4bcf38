#include "ir/lower/maths/erf.hpp"

#include <numbers>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

/// exp(x^2) erfc(x), from 1 up to where erf rounds to 1. It is nearly a line in t = (x - 2) / (x + 2), and these
/// polynomials meet it at the Chebyshev nodes of that range of t.
Term scaled_complement(Term x) {
  const Term t = (x - 2) / (x + 2);
  if (x.type() == Type::f32)
    return polynomial(t, {0.25539564, -0.427185888, 0.241664025, -0.0789719523, 0.0035926707, 0.00683736679});
  return polynomial(
      t, {0.2553956763105057, -0.4271858474139585, 0.24165819424248763, -0.07897858101571269, 0.0037328924016564484,
          0.006997461739200575, -0.0008471431229415333, -0.0009819771114740715, 4.355265359817883e-05,
          0.00017436477257256738, 2.7560352756678313e-05, -2.7640727821912852e-05, -1.4166339069117108e-05,
          1.8594273874294017e-06, 4.146302183268489e-06, -2.2281295763723567e-07});
}

double maclaurin_coefficient(int k) {
  return 2 * std::numbers::inv_sqrtpi * alternating(k) * inverse_factorial(k) / ((2 * k) + 1);
}

}  // namespace

Term erf(Term x) {
  const Term size = lesser(abs(x), by_width(x, 4, 6));
  const Term near = x * series(x * x, by_width(x, 10, 18), maclaurin_coefficient);
  const Term far = 1 - ((-size * size).apply(Op::exp) * scaled_complement(size));
  return select(size >= 1, signed_like(far, x), near);
}

}  // namespace polykern::ir
