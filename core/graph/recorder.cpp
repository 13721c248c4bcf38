#include "core/graph/recorder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "core/access.hpp"
#include "core/graph/captures.hpp"
#include "core/kernel/launch.hpp"
#include "core/process/api_scope.hpp"

namespace polykern::core {
namespace {

using detail::Access;

thread_local Recorder* current_recorder = nullptr;

bool alike(const Tensor& one, const Tensor& another) {
  return one.shape() == another.shape() && one.dtype() == another.dtype() && one.is_image() == another.is_image() &&
         Access::is_single(one) == Access::is_single(another);
}

bool is_captured(const Tensor& tensor) { return Access::storage(tensor).has_numbers(); }

/// A stage's output has the axes of its grid, and so a result with more of them is a reshape of that.
Tensor on_its_grid(const Tensor& result, const Shape& cells) {
  if (folded_sizes(cells).empty()) return result;
  const Shape grid = grid_of(cells);
  std::vector<std::int64_t> sizes(grid.begin(), grid.end());
  sizes.insert(sizes.end(), result.shape().begin() + cells.rank(), result.shape().end());
  return Access::reshaped(result, Shape(sizes));
}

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

Tensor Recorder::add_placeholder(const Tensor& like) {
  Tensor placeholder = Access::tensor_like(like, std::make_shared<Storage>(nullptr));
  stands_for_.emplace(&Access::storage(placeholder), graph_.values.size());
  graph_.values.emplace_back(placeholder);
  return placeholder;
}

std::size_t Recorder::number_of(const Tensor& tensor) {
  const Storage* storage = &Access::storage(tensor);
  const auto is_it = [&](std::size_t value) { return alike(tensor, *Access::tensor_in(graph_.values[value])); };
  const auto placeholder = stands_for_.find(storage);
  if (placeholder != stands_for_.end() && is_it(placeholder->second)) return placeholder->second;
  for (auto [known, end] = views_.equal_range(storage); known != end; ++known) {
    if (is_it(known->second)) return known->second;
  }
  const std::size_t number = views_.emplace(storage, graph_.values.size())->second;
  graph_.values.emplace_back(tensor);
  if (placeholder != stands_for_.end()) add_step(GraphStep::Kind::reshape, placeholder->second, number);
  return number;
}

std::size_t Recorder::number_of(const Argument& value) {
  if (const auto placeholder = placeholders_.find(Access::placeholder_id(value)); placeholder != placeholders_.end())
    return placeholder->second;
  const Tensor* tensor = Access::tensor_in(value);
  if (tensor == nullptr) {
    graph_.values.push_back(value);
    return graph_.values.size() - 1;
  }
  const std::size_t number = number_of(*tensor);
  if (Access::unrounded(value) != nullptr && is_captured(*tensor)) graph_.values[number] = value;
  return number;
}

GraphStep& Recorder::add_step(GraphStep::Kind kind, std::size_t argument, std::size_t result) {
  GraphStep& step = graph_.steps.emplace_back();
  step.kind = kind;
  step.arguments = {argument};
  step.results = {result};
  return step;
}

Argument Recorder::add_argument(const Argument& argument) {
  ++graph_.parameters;
  if (const auto* tensor = Access::tensor_in(argument)) {
    const Tensor placeholder = add_placeholder(*tensor);
    const Tensor* unrounded = Access::unrounded(argument);
    if (unrounded == nullptr) return placeholder;
    return graph_.values.back() =
               Access::with_unrounded(placeholder, Access::tensor_like(*unrounded, std::make_shared<Storage>(nullptr)));
  }
  static std::atomic<std::uint64_t> last_id = 0;
  Argument placeholder = argument;
  Access::set_placeholder_id(placeholder, ++last_id);
  placeholders_.emplace(Access::placeholder_id(placeholder), graph_.values.size());
  return graph_.values.emplace_back(placeholder);
}

Results Recorder::add_call(const std::shared_ptr<Dispatcher>& kernel, std::span<const Argument> arguments,
                           const Shape* output) {
  const ApiScope scope;
  GraphStep step;
  step.name = operation_name();
  step.call.kernel = kernel;
  step.call.setup = kernel->setup();
  const Definition& definition = step.call.setup->definition;
  // A parameter that the function takes as a `Tensor` may stand for a range of `double`, which the kernel gets whole.
  std::vector<Argument> values;
  values.reserve(arguments.size());
  step.arguments.reserve(arguments.size());
  for (const Argument& argument : arguments)
    values.push_back(graph_.values[step.arguments.emplace_back(number_of(argument))]);
  Call call(definition, values, output);
  for (const Tensor& constant : definition.common(call.doubles).tensor_constants) {
    if (!is_captured(constant))
      throw InvalidError("in a pipeline, pass a tensor that it computes as an argument, not as a constant");
    step.call.constants.push_back(Captures::Collector::current()->unwatched([&] { return number_of(constant); }));
  }
  const std::shared_ptr<Variant> variant = step.call.setup->variants->for_call(definition, call);
  step.call.variant = variant;
  if (kernel->device()->placement.is_choosing()) step.call.demand = variant->demand_of(call);
  step.call.cells = call.cells;
  step.call.doubles = call.doubles;
  step.call.converts = !call.converted_inputs.empty();
  for (const ArgumentKind& kind : call.kinds) {
    if (!kind.is_tensor()) step.call.scalars.emplace_back(kind.scalar, call.scalars[step.call.scalars.size()]);
  }
  for (const std::uint32_t input : variant->changed_inputs()) {
    // It may have been made by the function, which a replay would not do again.
    if (is_captured(*call.inputs[input])) refuse_captured("a writable tensor");
    graph_.changes_tensors = true;
  }
  Results results = kernel->adopt(results_of(*definition.source, call, [&](std::size_t index) {
    const ir::Output& output = output_of(variant->kernel(), index);
    return Access::tensor(std::make_shared<Storage>(nullptr), shape_of(output, call),
                          static_cast<DType>(output.element));
  }));
  const auto add_result = [&](const Tensor& result) {
    stands_for_.emplace(&Access::storage(result), step.results.emplace_back(graph_.values.size()));
    graph_.values.emplace_back(on_its_grid(result, call.cells));
  };
  add_result(results.result);
  for (const std::string& name : definition.source->map_names) add_result(results.map.at(name));
  graph_.steps.push_back(std::move(step));
  return results;
}

Tensor Recorder::add_operation(const Tensor& argument, const Tensor& like, Operation operation) {
  const std::size_t given = number_of(Argument(argument));  // Copying the handle notes its use.
  Tensor result = add_placeholder(like);
  const GraphStep::Kind kind = operation.run ? GraphStep::Kind::operation : GraphStep::Kind::clone;
  GraphStep& step = add_step(kind, given, graph_.values.size() - 1);
  if (operation.run) step.name = operation_name();
  step.operation = std::move(operation);
  return result;
}

Tensor Recorder::add_view(const Tensor& argument, const Tensor& like, const Layout& layout,
                          std::function<Tensor(const Tensor&)> make) {
  const std::size_t base = number_of(add_operation(argument, argument));
  std::string key = fmt::format("view {} {}", layout.offset(), layout.strides());
  Tensor result = add_operation(argument, like, {std::move(make), std::move(key)});
  graph_.steps.back().kind = GraphStep::Kind::view;
  graph_.steps.back().view = {base, layout};
  return result;
}

void Recorder::add_write(std::span<const Argument> arguments, Write write) {
  if (is_captured(*Access::tensor_in(arguments.front()))) refuse_captured("a writable tensor");
  GraphStep step;
  step.kind = GraphStep::Kind::write;
  step.name = operation_name();
  step.write = std::move(write);
  for (const Argument& argument : arguments) step.arguments.push_back(number_of(argument));
  graph_.steps.push_back(std::move(step));
  graph_.changes_tensors = true;
}

std::vector<Tensor> Recorder::add_loop(std::vector<Tensor> state,
                                       const std::function<Tensor(std::vector<Tensor>&)>& body) {
  GraphStep loop;
  loop.kind = GraphStep::Kind::loop;
  loops_on_captured_ |= std::ranges::any_of(state, is_captured);
  for (Tensor& tensor : state) {
    loop.arguments.push_back(number_of(tensor));
    tensor = add_placeholder(tensor);
    loop.results.push_back(number_of(tensor));
  }
  std::vector<GraphStep> before = std::exchange(graph_.steps, {});
  auto views_before = views_;
  std::vector<Tensor> next = state;
  const Tensor condition = body(next);
  if (!std::ranges::equal(state, next, alike))
    throw InvalidError("an iteration of repeat changes the shapes or types of its state");
  loops_on_captured_ |= std::ranges::any_of(next, is_captured);
  next.push_back(condition);
  for (const Tensor& tensor : next) loop.next.push_back(number_of(tensor));
  loop.body = std::exchange(graph_.steps, std::move(before));
  // A reshape of the state that was made in the body shows the state before the last iteration.
  views_ = std::move(views_before);
  graph_.steps.push_back(std::move(loop));
  return state;
}

Graph Recorder::finish(const std::vector<Tensor>& results) && {
  if (results.empty()) throw InvalidError("a pipeline's function returns no tensor");
  if (loops_on_captured_ && graph_.changes_tensors)
    refuse_captured("beside a call that changes a tensor, a loop's state");
  for (const Tensor& result : results) graph_.results.push_back(number_of(result));
  graph_.made.resize(graph_.values.size());
  walk(graph_.steps, [&](const GraphStep& step) {
    for (const std::size_t value : step.results) graph_.made[value] = true;
  });
  return std::move(graph_);
}

}  // namespace polykern::core
