#include "core/ops/formulas.hpp"

#include <polykern/operations/linear.hpp>

#include <algorithm>
#include <limits>

#include "core/access.hpp"
#include "core/ops/common/exact.hpp"
#include "core/ops/common/operands.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

using detail::Access;

/// The cell's element of the first argument, and of each of the others what is broadcast to it.
Terms operands_of(KernelWriter& writer) {
  const Terms indices = writer.indices(writer.rank(0));
  Terms terms{writer.read(0, indices, true)};
  while (terms.size() < writer.arguments()) terms.push_back(writer.broadcast(terms.size(), indices));
  return terms;
}

struct Blend {
  ResultArithmetic arithmetic;

  void operator()(KernelWriter& writer) const {
    std::vector<CheckedTerm> x;
    for (const Term term : operands_of(writer)) x.push_back(CheckedTerm::of(term, arithmetic.result));
    ((x[1] * x[0]) + (x.size() > 3 ? x[2] * x[3] : x[2])).emit(writer, arithmetic, writer.whole(8));
  }
};

struct Standardize {
  Element result;
  bool subtracts_exactly;

  void operator()(KernelWriter& writer) const {
    const Terms x = operands_of(writer);
    const Type real = value_type(result);
    if (subtracts_exactly) writer.builder().outline().relaxed = false;
    const Term centred = subtracts_exactly ? difference(x[0], x[1], real) : x[0].to(real) - x[1].to(real);
    writer.emit(result, centred / rounded(x[2], real));
  }
};

struct Clamp {
  Element result;
  bool has_low;
  bool has_high;

  void operator()(KernelWriter& writer) const {
    const Terms x = operands_of(writer);
    const Type type = value_type(result);
    const Term raised = has_low ? greater(x[0].to(type), x[1].to(type)) : x[0].to(type);
    writer.emit(result, has_high ? lesser(raised, x.back().to(type)) : raised);
  }
};

Tensor scale_and_add(std::string_view operation, const Argument& a, const Tensor& x, const Argument& b) {
  const std::vector<Argument> operands = fitted(operation, {x, a, b}, 1, x.shape());
  const double most = (whole_size(operands[1]) * whole_size(x)) + whole_size(operands[2]);
  return blend(operation, {operands, most}, operands);
}

/// The type that holds all the operands, and if it can that of the first.
Element clamped_type(const std::vector<Argument>& operands) {
  const DType own = Access::tensor_in(operands.front())->dtype();
  WholeRange all;
  bool has_fraction = false;
  for (const Argument& operand : operands) {
    const std::optional<WholeRange> range = whole_range(operand);
    if (!range) return real_for(operands);
    all = {std::min(all.low, range->low), std::max(all.high, range->high)};
    has_fraction = has_fraction || std::holds_alternative<double>(Access::value(operand));
  }
  if (has_fraction && std::max(-all.low, all.high) <= kMaxWholeInFloat) return Element::f32;
  for (const DType type : {widened(own), DType::u32, DType::i64, DType::u64}) {
    const WholeRange room = whole_range(type);
    if (room.low <= all.low && all.high <= room.high) return element_of(type);
  }
  refuse("clamp", "no integer type holds both u64 and negative numbers");
}

}  // namespace

Tensor blend(std::string_view operation, const ResultArithmetic& arithmetic, const std::vector<Argument>& operands) {
  const RoutineCall call = arithmetic.call(Access::tensor_in(operands.front())->shape(), operands);
  return checked_result(operation, RoutineRunner(operands).all(Blend{arithmetic}, call));
}

}  // namespace core::ops

Tensor axpy(const Argument& a, const Tensor& x, const Argument& y) {
  const core::ApiScope scope;
  return core::ops::scale_and_add("axpy", a, x, y);
}

Tensor affine(const Argument& a, const Tensor& x, const Argument& b) {
  const core::ApiScope scope;
  return core::ops::scale_and_add("affine", a, x, b);
}

Tensor standardize(const Tensor& x, const Argument& mean, const Argument& deviation) {
  const core::ApiScope scope;
  using namespace core::ops;
  const std::vector<Argument> operands = fitted("standardize", {x, mean, deviation}, 1, x.shape());
  // The mean of large integers is f64 only so that it can be subtracted exactly.
  const bool is_large = whole_size(x) > core::kMaxWholeInFloat;
  const Element result = real_for(is_large ? std::span(operands).last(1) : operands);
  const bool mean_has_digits = whole_range(x) && std::holds_alternative<double>(Access::value(operands[1]));
  const bool exactly = is_large || mean_has_digits || whole_size(operands[1]) > core::kMaxWholeInFloat;
  const RoutineCall call{
      .cells = x.shape(), .arguments = operands, .numbers = exactly ? Type::f64 : value_type(result)};
  return RoutineRunner(operands)(Standardize{result, exactly}, call);
}

Tensor clamp(const Tensor& x, const std::optional<Argument>& low, const std::optional<Argument>& high) {
  const core::ApiScope scope;
  using namespace core::ops;
  if (!low && !high) refuse("clamp", "it needs a low bound, a high one or both");
  // A bound that lies beyond all integers of the type, as an infinity does, need not cost large ones their type.
  const bool is_large = whole_size(x) > core::kMaxWholeInFloat;
  const bool low_is_idle = low && is_large && fixed_number(*low) < whole_range(x.dtype()).low;
  const bool high_is_idle = high && is_large && fixed_number(*high) > whole_range(x.dtype()).high;
  const bool has_low = low && !low_is_idle;
  const bool has_high = high && !high_is_idle;
  std::vector<Argument> operands{x};
  if (has_low) operands.push_back(*low);
  if (has_high) operands.push_back(*high);
  operands = fitted("clamp", std::move(operands), 1, x.shape());
  const Element result = clamped_type(operands);
  return RoutineRunner(operands)(Clamp{result, has_low, has_high},
                                 {.cells = x.shape(), .arguments = operands, .numbers = value_type(result)});
}

}  // namespace polykern
