// Conversions between element types.
#include <polykern/operations/elementwise.hpp>

#include <algorithm>
#include <limits>

#include "core/ops/common/shapes.hpp"
#include "core/ops/elementwise/formula.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// The integer nearest to the operand among those of the result's type, after cutting off any fraction.
Term nearest_integer(const Operands& x) {
  const WholeRange room = whole_range(x.types.result);
  const Type type = value_type(element_of(x.types.result));
  // Converting a float saturates, and converting an integer wraps.
  const Term value = x.are_real() ? x[0].to(type) : x[0];
  const WholeRange own = whole_range(static_cast<DType>(*element_holding(value.type())));
  const auto bound = [&](long double number) {
    const auto bits =
        number < 0 ? static_cast<std::int64_t>(number) : static_cast<std::int64_t>(static_cast<std::uint64_t>(number));
    return value.with(value.builder->constant(ir::Constant::of_integer(value.type(), bits)));
  };
  return lesser(greater(value, bound(std::max(room.low, own.low))), bound(std::min(room.high, own.high))).to(type);
}

Term saturated(const Operands& x) {
  if (x.types.result == DType::boolean) return x.truth(0);
  if (!is_real(x.types.result)) return nearest_integer(x);
  constexpr auto kMost = static_cast<double>(std::numeric_limits<float>::max());
  const bool narrows = x.types.common == DType::f64 && x.types.result == DType::f32;
  const Term value = narrows ? select(abs(x[0]) < ir::kInfinity, lesser(greater(x[0], -kMost), kMost), x[0]) : x[0];
  return value.to(value_type(element_of(x.types.result)));
}

Term checked(const Operands& x) {
  if (x.types.result == DType::boolean) return x.truth(0);
  const Term value = x[0].to(value_type(element_of(x.types.result)));
  if (is_real(x.types.result)) return value;
  if (x.are_real()) {
    // Both bounds are powers of two, or 0, so a float holds them.
    const WholeRange room = whole_range(x.types.result);
    const Term whole = x[0].apply(ir::Op::trunc);
    x.require((whole >= static_cast<double>(room.low)) & (whole < static_cast<double>(room.high + 1)));
  } else if (const WholeRange own = whole_range(x.types.common), room = whole_range(x.types.result);
             own.low < room.low || own.high > room.high) {
    x.require(equal(nearest_integer(x).to(x[0].type()), x[0]));
  }
  return value;
}

}  // namespace
}  // namespace core::ops

Tensor astype(const Tensor& x, DType dtype, const CastOptions& options) {
  using namespace core::ops;
  if (dtype == x.dtype() && !x.is_image()) return x.clone();
  const Types types{x.dtype(), dtype};
  if (options.saturate) return evaluate({.compute = saturated}, {x}, &types);
  return evaluate({.compute = checked,
                   .problem = "a value does not fit {}; pass {{.saturate = true}} to get the nearest that does"},
                  {x}, &types);
}

}  // namespace polykern
