#include "core/graph/recording.hpp"

#include <algorithm>

#include "core/access.hpp"
#include "core/graph/views.hpp"
#include "core/kernel/buckets.hpp"
#include "core/process/api_scope.hpp"

namespace polykern::core {

using detail::Access;

namespace {

/// An operation makes a dispatcher for each call, so kernels are told apart by their variants.
bool same_call(const RecordedCall& one, const RecordedCall& another) {
  return one.variant == another.variant && one.cells == another.cells && one.scalars == another.scalars &&
         one.constants == another.constants;
}

bool same_step(const GraphStep& one, const GraphStep& another) {
  return one.kind == another.kind && one.name == another.name && same_call(one.call, another.call) &&
         one.operation.key == another.operation.key && one.arguments == another.arguments &&
         one.results == another.results && one.next == another.next &&
         std::ranges::equal(one.body, another.body, same_step);
}

std::string name_of(const Graph& graph) {
  std::vector<ir::Stage> stages;
  walk(graph.steps, [&](const GraphStep& step) {
    if (!step.name.empty()) stages.push_back({.names = {step.name}});
  });
  return ir::title_of(stages);
}

Demand work_of(const Graph& graph, std::span<const GraphStep> steps) {
  Demand work;
  for (const GraphStep& step : steps) {
    if (step.kind == GraphStep::Kind::call) {
      work.add(step.call.demand);
    } else if (step.kind == GraphStep::Kind::loop) {
      work.add(work_of(graph, step.body), ir::Workload::kGuessedIterations);
      work.is_guess = true;
    } else if (step.kind == GraphStep::Kind::operation) {
      const Tensor& given = *Access::tensor_in(graph.values[step.arguments.front()]);
      work.add(Demand::of_passes(given.shape().count(), Access::bytes(given), 1));
      work.is_guess = true;
    }
  }
  return work;
}

}  // namespace

std::vector<std::int64_t> key_of(std::span<const Argument> arguments) {
  const ApiScope scope;
  std::vector<std::int64_t> key;
  key.reserve(8 * arguments.size());
  for (const Argument& argument : arguments) {
    const auto& value = Access::value(argument);
    key.push_back(-1 - static_cast<std::int64_t>(value.index()));
    const auto* fraction = std::get_if<double>(&value);
    if (const auto* tensor = std::get_if<Tensor>(&value)) {
      const Tensor& widest = *Access::tensor_in(argument, true);
      key.insert(key.end(), {static_cast<std::int64_t>(tensor->dtype()), tensor->is_image() ? 1 : 0,
                             static_cast<std::int64_t>(widest.dtype()), Access::is_single(widest) ? 1 : 0});
      key.insert(key.end(), tensor->shape().begin(), tensor->shape().end());
    } else if (const auto* whole = std::get_if<std::int64_t>(&value)) {
      key.insert(key.end(), {band_of(*whole).low, band_of(*whole).high, Access::is_fraction(argument) ? 1 : 0});
    } else if (fraction != nullptr && is_whole(*fraction)) {
      const ir::Bounds band = band_of(static_cast<std::int64_t>(*fraction));
      key.insert(key.end(), {band.low, band.high});
    }
  }
  return key;
}

Recording::Recording(Graph recorded, Captures captures, const Recording* earlier)
    : graph(std::move(recorded)), name(name_of(graph)), captures_(std::move(captures)), kinds_(key_of(graph.values)) {
  const ApiScope scope;
  const bool is_alike = earlier != nullptr && kinds_ == earlier->kinds_ && graph.results == earlier->graph.results &&
                        graph.views == earlier->graph.views &&
                        std::ranges::equal(graph.steps, earlier->graph.steps, same_step);
  planned = is_alike ? earlier->planned : std::make_shared<Planned>();
  walk(graph.steps, [&](const GraphStep& step) {
    if (!step.call.kernel) return;
    if (!device) device = step.call.kernel->device();
    setups_.emplace(step.call.kernel, step.call.kernel->setup());
    has_live_values = has_live_values || !step.call.setup->definition.live_values.empty();
  });
  if (!device || !device->placement.is_choosing()) return;
  work_ = work_of(graph, graph.steps);
  for (std::size_t value = 0; value < graph.values.size(); ++value) {
    const Argument& argument = graph.values[value];
    // A replay may be given another number than the one that a loop's length was estimated from.
    if (value < graph.parameters) work_.is_guess |= std::holds_alternative<std::int64_t>(Access::value(argument));
    const Tensor* tensor = Access::tensor_in(argument);
    if (tensor != nullptr && value >= graph.parameters && !graph.made[value]) captured_.push_back(tensor);
  }
}

Demand Recording::demand(std::span<const Argument> arguments) const {
  Demand demand = work_;
  const auto add = [&](const Tensor* tensor) {
    if (tensor != nullptr) Access::storage(*tensor).add_to(demand, Access::bytes(*tensor));
  };
  for (const Argument& argument : arguments) add(Access::tensor_in(argument));
  std::ranges::for_each(captured_, add);
  return demand;
}

bool Recording::is_current() const {
  return captures_.unchanged() && has_its_captured_views(graph) &&
         std::ranges::all_of(setups_, [](const auto& entry) { return entry.first->setup() == entry.second; });
}

}  // namespace polykern::core
