// Operations on truths and on bits, and those that choose one of their operands.
#include <polykern/operations/elementwise.hpp>

#include "core/ops/common/shapes.hpp"
#include "core/ops/elementwise/formula.hpp"

namespace polykern {
namespace core::ops {
namespace {

Types as_truths(std::string_view /*operation*/, std::span<const Argument> /*operands*/) { return {DType::boolean}; }

Types as_choices(std::string_view operation, std::span<const Argument> operands) {
  return as_given(operation, operands.subspan(1));
}

template <ir::Op Operation>
Term logical(const Operands& x) {
  return binary(Operation, x.truth(0), x.truth(1));
}

/// A narrow type without a sign is held in an i32, whose further bits must stay 0.
Term inverted(const Operands& x) {
  const WholeRange range = whole_range(x.types.common);
  return range.low == 0 && range.high < INT32_MAX ? x[0] ^ static_cast<double>(range.high) : ~x[0];
}

constexpr Formula kAnd{without_reals<as_given>, binary<ir::Op::bit_and>, {}, "bitwise_and"};
constexpr Formula kOr{without_reals<as_given>, binary<ir::Op::bit_or>, {}, "bitwise_or"};
constexpr Formula kXor{without_reals<as_given>, binary<ir::Op::bit_xor>, {}, "bitwise_xor"};

}  // namespace
}  // namespace core::ops

using namespace core::ops;
using ir::Op;

Tensor bitwise_and(const Argument& a, const Argument& b) { return evaluate(kAnd, {a, b}); }
Tensor bitwise_or(const Argument& a, const Argument& b) { return evaluate(kOr, {a, b}); }
Tensor bitwise_xor(const Argument& a, const Argument& b) { return evaluate(kXor, {a, b}); }
Tensor bitwise_invert(const Tensor& x) { return evaluate({without_reals<as_given>, inverted}, {x}); }

Tensor& operator&=(Tensor& x, const Argument& y) { return update(kAnd, x, y); }
Tensor& operator|=(Tensor& x, const Argument& y) { return update(kOr, x, y); }
Tensor& operator^=(Tensor& x, const Argument& y) { return update(kXor, x, y); }

Tensor logical_and(const Argument& a, const Argument& b) { return evaluate({as_truths, logical<Op::bit_and>}, {a, b}); }
Tensor logical_or(const Argument& a, const Argument& b) { return evaluate({as_truths, logical<Op::bit_or>}, {a, b}); }
Tensor logical_xor(const Argument& a, const Argument& b) { return evaluate({as_truths, logical<Op::bit_xor>}, {a, b}); }

Tensor logical_not(const Tensor& x) {
  return evaluate({as_truths, [](const Operands& it) { return !it.truth(0); }}, {x});
}

Tensor maximum(const Argument& a, const Argument& b) { return evaluate({as_given, binary<Op::max>}, {a, b}); }
Tensor minimum(const Argument& a, const Argument& b) { return evaluate({as_given, binary<Op::min>}, {a, b}); }

Tensor where(const Argument& condition, const Argument& a, const Argument& b) {
  return evaluate({as_choices, [](const Operands& x) { return select(x.truth(0), x[1], x[2]); }}, {condition, a, b});
}

}  // namespace polykern
