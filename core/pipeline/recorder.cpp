#include "core/pipeline/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "core/access.hpp"
#include "core/launch.hpp"
#include "core/process/api_scope.hpp"
#include "ir/atomics.hpp"

namespace polykern::core {
namespace {

using detail::Access;

thread_local Recorder* current_recorder = nullptr;

bool alike(const Tensor& one, const Tensor& another) {
  return one.shape() == another.shape() && one.dtype() == another.dtype() && one.is_image() == another.is_image() &&
         Access::is_single(one) == Access::is_single(another);
}

bool is_captured(const Tensor& tensor) { return Access::storage(tensor).has_numbers(); }

[[noreturn]] void refuse_captured(std::string_view what) {
  throw InvalidError(
      fmt::format("in a pipeline, {} must be one of its arguments, a clone, or the result of one of its calls", what));
}

}  // namespace

Recorder::Recorder() { current_recorder = this; }

Recorder::~Recorder() { current_recorder = nullptr; }

Recorder* Recorder::current() { return current_recorder; }

void Recorder::refuse(std::string_view action) {
  if (current_recorder == nullptr) return;
  throw InvalidError(fmt::format("a pipeline's function cannot {}: only its kernel calls are replayed", action));
}

Tensor Recorder::add_stand_in(const Tensor& like) {
  Tensor stand_in = Access::tensor_like(like, std::make_shared<Storage>(nullptr));
  number_of(stand_in);
  return stand_in;
}

std::size_t Recorder::number_of(const Argument& value) {
  if (const auto marked = marks_.find(Access::mark(value)); marked != marks_.end()) return marked->second;
  if (const auto* tensor = std::get_if<Tensor>(&Access::value(value))) {
    for (auto [known, end] = tensors_.equal_range(&Access::storage(*tensor)); known != end; ++known) {
      if (alike(*tensor, std::get<Tensor>(Access::value(plan_.values[known->second])))) return known->second;
    }
    tensors_.emplace(&Access::storage(*tensor), plan_.values.size());
  }
  plan_.values.push_back(value);
  return plan_.values.size() - 1;
}

Argument Recorder::add_argument(const Argument& argument) {
  if (const auto* tensor = std::get_if<Tensor>(&Access::value(argument))) {
    const Tensor stand_in = add_stand_in(*tensor);
    const Tensor* unrounded = Access::unrounded(argument);
    if (unrounded == nullptr) return stand_in;
    return plan_.values.back() =
               Access::with_unrounded(stand_in, Access::tensor_like(*unrounded, std::make_shared<Storage>(nullptr)));
  }
  static std::atomic<std::uint64_t> last_mark = 0;
  Argument marked = argument;
  Access::set_mark(marked, ++last_mark);
  marks_.emplace(Access::mark(marked), plan_.values.size());
  return plan_.values.emplace_back(marked);
}

Results Recorder::add_call(const std::shared_ptr<Dispatcher>& kernel, std::span<const Argument> arguments) {
  const ApiScope scope;
  Step step{.kernel = kernel, .setup = kernel->setup(), .turn = {}};
  const Definition& definition = step.setup->definition;
  Call call(definition, arguments);
  for (const Tensor& constant : definition.common(call.doubles).tensor_constants) {
    if (!is_captured(constant))
      throw InvalidError("in a pipeline, pass a tensor that it computes as an argument, not as a constant");
  }
  const std::shared_ptr<Variant> variant = step.setup->variants->for_call(definition, call);
  for (const std::uint32_t input : ir::changed_inputs(variant->kernel())) {
    // It may have been made by the function, which a replay would not do again.
    if (is_captured(*call.inputs[input])) refuse_captured("a writable tensor");
    plan_.changes_tensors = true;
  }
  for (const Argument& argument : arguments) step.arguments.push_back(number_of(argument));
  Results results = kernel->adopt(results_of(*definition.source, call, [&](std::size_t index) {
    const ir::Output& output = output_of(variant->kernel(), index);
    return Access::tensor(std::make_shared<Storage>(nullptr), shape_of(output, call),
                          static_cast<DType>(output.element));
  }));
  step.results.push_back(number_of(results.result));
  for (const std::string& name : definition.source->map_names) step.results.push_back(number_of(results.map.at(name)));
  plan_.steps.push_back(std::move(step));
  return results;
}

Tensor Recorder::add_operation(const Tensor& argument, const Tensor& like, Operation operation) {
  Tensor result = add_stand_in(like);
  plan_.steps.push_back({.operation = std::move(operation),
                         .arguments = {number_of(argument)},
                         .results = {number_of(result)},
                         .turn = {}});
  return result;
}

std::vector<Tensor> Recorder::add_loop(std::vector<Tensor> state,
                                       const std::function<Tensor(std::vector<Tensor>&)>& turn) {
  Step loop{.turn = {}};
  loops_on_captured_ |= std::ranges::any_of(state, is_captured);
  for (Tensor& tensor : state) {
    loop.arguments.push_back(number_of(tensor));
    tensor = add_stand_in(tensor);
    loop.results.push_back(number_of(tensor));
  }
  std::vector<Step> before = std::exchange(plan_.steps, {});
  std::vector<Tensor> next = state;
  const Tensor condition = turn(next);
  if (!std::ranges::equal(state, next, alike))
    throw InvalidError("a turn of repeat changes the shapes or types of its state");
  loops_on_captured_ |= std::ranges::any_of(next, is_captured);
  next.push_back(condition);
  for (const Tensor& tensor : next) loop.next.push_back(number_of(tensor));
  loop.turn = std::exchange(plan_.steps, std::move(before));
  plan_.steps.push_back(std::move(loop));
  return state;
}

Plan Recorder::finish(const std::vector<Tensor>& results) && {
  if (results.empty()) throw InvalidError("a pipeline's function returns no tensor");
  if (loops_on_captured_ && plan_.changes_tensors)
    refuse_captured("beside a call that changes a tensor, a loop's state");
  for (const Tensor& result : results) plan_.results.push_back(number_of(result));
  return std::move(plan_);
}

}  // namespace polykern::core
