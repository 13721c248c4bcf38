#include "core/ops/elementwise/formula.hpp"

#include <algorithm>
#include <array>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/memory/storage.hpp"
#include "core/ops/common/operands.hpp"
#include "core/ops/common/promotion.hpp"
#include "core/ops/common/runner.hpp"
#include "core/process/api_scope.hpp"

namespace polykern::core::ops {
namespace {

using detail::Access;

/// The pool hands a smaller buffer straight back for the next result, which costs less than asking who holds it.
constexpr std::size_t kLeastBytesToReuse = std::size_t{64} << 10U;

struct Elementwise {
  Term (*compute)(const Operands&) = nullptr;
  Types types{};
  std::uint8_t rank = 0;
  /// What `repeats_of` gives for each operand.
  std::array<std::uint8_t, 3> repeats{};
  /// The result replaces the first operand.
  bool in_place = false;

  Term element(KernelWriter& writer, std::size_t operand, const Terms& cell) const {
    if (writer.is_number(operand)) return as_number(writer.number(operand));
    const Terms indices = writer.repeating(std::span(cell).last(writer.rank(operand)), repeats.at(operand));
    return in_place && operand == 0 ? writer.load(0, indices) : writer.read(operand, indices, true);
  }

  static Term as_number(Term x) { return x.type() == Type::boolean ? select(x, x.with(x.builder->i32(1)), 0) : x; }

  void operator()(KernelWriter& writer) const {
    const Terms cell = writer.indices(rank);
    Terms terms;
    while (terms.size() < writer.arguments()) terms.push_back(element(writer, terms.size(), cell));
    const Term result = as_number(compute(Operands(writer, types, std::move(terms))));
    if (in_place) return writer.store(0, cell, result);
    writer.emit(element_of(types.result), result);
  }
};

/// A call of a formula, checked and ready to run.
struct Evaluation {
  Evaluation(const Formula& formula, std::vector<Argument> operands, const Types* given)
      : call{.arguments = usable(formula.name, std::move(operands))}, run(call.arguments) {
    for (const Argument& operand : call.arguments) {
      if (const Tensor* tensor = Access::tensor_in(operand))
        call.cells = broadcast(formula.name, call.cells, tensor->shape());
    }
    const Types types = given != nullptr ? *given : formula.typing(formula.name, call.arguments);
    routine = {formula.compute, types, static_cast<std::uint8_t>(call.cells.rank())};
    for (std::size_t index = 0; index < call.arguments.size(); ++index) {
      if (const Tensor* tensor = Access::tensor_in(call.arguments[index]))
        routine.repeats.at(index) = repeats_of(tensor->shape(), call.cells);
    }
    if (types.apart) call.numbers = Type::f64;
    call.keeps_doubles = types.apart && std::ranges::any_of(call.arguments, Access::unrounded);
    call.gives_booleans = types.result == DType::boolean;
    if (!formula.problem.empty() && !is_real(types.result))
      call.problem =
          fmt::format("{}: {}", formula.name, fmt::format(fmt::runtime(formula.problem), to_string(types.result)));
  }

  RoutineCall call;
  RoutineRunner run;
  Elementwise routine;
};

}  // namespace

bool Operands::are_real() const { return is_real(types.common); }

Types as_reals(std::string_view /*operation*/, std::span<const Argument> operands) {
  return {static_cast<DType>(real_for(operands))};
}

Types as_given(std::string_view operation, std::span<const Argument> operands) {
  return {promoted(operation, operands)};
}

Types as_widened(std::string_view operation, std::span<const Argument> operands) {
  return {widened(promoted(operation, operands))};
}

void require_integers(std::string_view operation, const Types& types) {
  if (is_real(types.common)) refuse(operation, "it takes integers and booleans, not {}", to_string(types.common));
}

Tensor evaluate(const Formula& formula, std::vector<Argument> operands, const Types* types) {
  const ApiScope scope(formula.name);
  const Evaluation evaluation(formula, std::move(operands), types);
  return evaluation.run(evaluation.routine, evaluation.call);
}

Tensor& update(const Formula& formula, Tensor& x, const Argument& y) {
  const ApiScope scope(formula.name);
  const bool is_ours = Access::bytes(x) >= kLeastBytesToReuse && Recorder::current() == nullptr && !x.is_image() &&
                       !Access::is_single(x) && Access::shared_storage(x).use_count() == 1 &&
                       Access::storage(x).holds_alone();
  Evaluation evaluation(formula, {x, y}, nullptr);
  auto& [call, run, routine] = evaluation;
  if (!is_ours || call.cells != x.shape() || routine.types.result != x.dtype() || !call.problem.empty())
    return x = run(routine, call);
  // The backends that run groups are those that can write to an argument.
  return x = run.by_capability([&](const RoutineRunner& on_one) {
    evaluation.routine.in_place = on_one.invocations() > 0;
    const Tensor result = on_one(evaluation.routine, evaluation.call);
    return evaluation.routine.in_place ? x : result;
  });
}

}  // namespace polykern::core::ops
