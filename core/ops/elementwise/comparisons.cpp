// Comparisons, which are exact whatever the types, and the tests of a float's kind.
#include <polykern/operations/elementwise.hpp>

#include <cmath>

#include "core/access.hpp"
#include "core/ops/common/exact.hpp"
#include "core/ops/common/operands.hpp"
#include "core/ops/common/promotion.hpp"
#include "core/ops/elementwise/formula.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern {
namespace core::ops {
namespace {

using detail::Access;

/// Whether a tensor of integers and a float can be compared in that float's type. Rounding keeps the order, so it is
/// enough that either side lies where the type holds every whole number.
bool compares_in(DType real, const Argument& integers, const Argument& other) {
  if (Access::unrounded(other) != nullptr) return false;
  if (Access::tensor_in(other) != nullptr)
    return whole_size(integers) <= static_cast<double>(real == DType::f64 ? kMaxWhole : kMaxWholeInFloat);
  const long double number = fixed_number(other);
  return std::abs(number) < kMaxWholeInFloat && static_cast<float>(number) == number;
}

Types as_compared(std::string_view /*operation*/, std::span<const Argument> sides) {
  const std::optional<DType> common = common_type(sides);
  const auto rounds = [&](const Argument& side, const Argument& other) {
    return Access::tensor_in(side) != nullptr && whole_range(side) && !compares_in(*common, side, other);
  };
  const bool apart = !common || (is_real(*common) && (rounds(sides[0], sides[1]) || rounds(sides[1], sides[0])));
  return {apart ? DType::f32 : *common, DType::boolean, apart};
}

/// With `Swaps`, the sides change places.
template <ir::Op Operation, bool Swaps = false>
Term comparison(const Operands& x) {
  const Term left = x.types.apart ? order(x.own(0), x.own(1)) : x[0];
  const Term right = x.types.apart ? left.like(0) : x[1];
  return Swaps ? binary(Operation, right, left) : binary(Operation, left, right);
}

Types as_tested(std::string_view operation, std::span<const Argument> operands) {
  return {as_reals(operation, operands).common, DType::boolean};
}

}  // namespace
}  // namespace core::ops

using namespace core::ops;
using ir::Op;

Tensor equal(const Argument& a, const Argument& b) { return evaluate({as_compared, comparison<Op::eq>}, {a, b}); }
Tensor not_equal(const Argument& a, const Argument& b) { return evaluate({as_compared, comparison<Op::ne>}, {a, b}); }
Tensor less(const Argument& a, const Argument& b) { return evaluate({as_compared, comparison<Op::lt>}, {a, b}); }
Tensor less_equal(const Argument& a, const Argument& b) { return evaluate({as_compared, comparison<Op::le>}, {a, b}); }

Tensor greater(const Argument& a, const Argument& b) {
  return evaluate({as_compared, comparison<Op::lt, true>}, {a, b});
}

Tensor greater_equal(const Argument& a, const Argument& b) {
  return evaluate({as_compared, comparison<Op::le, true>}, {a, b});
}

Tensor isnan(const Tensor& x) {
  return evaluate({as_tested, [](const Operands& it) { return unequal(it[0], it[0]); }}, {x});
}

Tensor isinf(const Tensor& x) {
  return evaluate({as_tested, [](const Operands& it) { return equal(abs(it[0]), ir::kInfinity); }}, {x});
}

Tensor isfinite(const Tensor& x) {
  return evaluate({as_tested, [](const Operands& it) { return abs(it[0]) < ir::kInfinity; }}, {x});
}

}  // namespace polykern
