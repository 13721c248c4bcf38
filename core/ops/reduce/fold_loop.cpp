#include "core/ops/reduce/fold_loop.hpp"

#include <polykern/operations/layout.hpp>

#include <limits>

#include "core/graph/recorder.hpp"
#include "core/kernel/call.hpp"
#include "ir/transform/accurate_sums.hpp"

namespace polykern::core::ops {
namespace {

/// Beyond this a row fits no tile, and a few cells would leave cores idle.
constexpr std::int64_t kLongestLoop = (1 << 16) - 1;
/// The same for a loop whose cells lie side by side.
constexpr std::int64_t kLongestColumnLoop = 1024;
/// In any order, a plain sum of so many terms is as accurate as `sum` promises.
constexpr std::int64_t kLongestPlainSum = 15;

/// Of a tensor with up to three axes, and perhaps a divisor.
struct FoldLoop {
  Fold fold;
  /// It adds up squares, less the part of them that is due to the elements' mean.
  bool spreads = false;
  bool compensates = false;
  std::uint8_t axis = 0;

  void operator()(KernelWriter& writer) const {
    const FoldRule rule{fold, writer.element(0)};
    ir::Builder& builder = writer.builder();
    const SlotVariable total(rule.identity(writer).front());
    const SlotVariable drift(total.get());
    const ir::CompensatedSum sum{total.slot(), builder.add_slot({rule.total_type()})};
    const Term length = writer.length(0, axis);
    writer.for_(writer.whole(0), length, [&](Term place) {
      Terms indices = writer.indices(writer.rank(0) - 1);
      indices.insert(indices.begin() + axis, place);
      const Term x = rule.of(writer.read(0, indices, true), place).front();
      if (spreads) drift.set(drift.get() + x);
      const Term next = spreads ? x * x : x;
      compensates ? add_compensated(sum, next) : total.set(rule.join({total.get()}, {next}).front());
    });
    const Element result = rule.results().front();
    Term value = (compensates ? total_of(builder, sum) : total.get()).to(value_type(result));
    if (spreads) {
      const Term due = drift.get() * (drift.get() / length.to(Type::f32));
      value = select(value < std::numeric_limits<double>::infinity(), greater(value - due, 0), value);
    }
    writer.emit(result, writer.arguments() > 1 ? value / writer.number(1) : value);
  }
};

Tensor run_loop(FoldLoop loop, const Tensor& tensor, const ReducedShape& reduced, std::optional<double> divisor) {
  // Stages fuse where their grids agree, so the tensor keeps the axes of its own grid if one of them is the loop's.
  const Along& along = reduced.steps.front();
  Shape shape = grid_of(tensor.shape());
  const auto is_along = [&] { return shape[loop.axis] == along.length && product(shape, 0, loop.axis) == along.outer; };
  while (loop.axis < shape.rank() && !is_along()) ++loop.axis;
  if (loop.axis == shape.rank() || shape.count() == 0) {
    shape = {along.outer, along.length, along.inner};
    loop.axis = 1;
  }
  loop.compensates = FoldRule{loop.fold, element_of(tensor.dtype())}.adds_floats() && along.length > kLongestPlainSum;
  RoutineCall call{.cells = Along({}, shape, loop.axis).rest,
                   .arguments = {reshape(tensor, shape)},
                   .numbers = Type::f32,
                   .gives_booleans = is_logical(loop.fold)};
  if (divisor) call.arguments.emplace_back(*divisor);
  return reshape(RoutineRunner(call.arguments)(loop, call), reduced.result);
}

}  // namespace

bool suits_loop(Fold fold, const Tensor& tensor, const ReducedShape& shape) {
  if (Recorder::current() == nullptr || shape.steps.size() > 1 || size_of(tensor.dtype()) > 4) return false;
  const bool may_reorder = fold == Fold::min || fold == Fold::max || fold == Fold::count || is_logical(fold) ||
                           FoldRule{fold, element_of(tensor.dtype())}.adds_floats();
  return may_reorder && shape.length <= (shape.steps.front().inner == 1 ? kLongestLoop : kLongestColumnLoop) &&
         RoutineRunner({tensor}).shares_loops();
}

Tensor fold_in_loop(Fold fold, const Tensor& tensor, const ReducedShape& shape, std::optional<double> divisor) {
  return run_loop({.fold = fold}, tensor, shape, divisor);
}

Tensor spread_in_loop(const Tensor& offsets, const ReducedShape& shape, double divisor) {
  return run_loop({.fold = Fold::real_sum, .spreads = true}, offsets, shape, divisor);
}

}  // namespace polykern::core::ops
