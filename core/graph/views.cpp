#include "core/graph/views.hpp"

#include <algorithm>
#include <set>

#include "core/access.hpp"

namespace polykern::core {
namespace {

using detail::Access;

std::shared_ptr<const View> view_in(const Argument& value) {
  const Tensor* tensor = Access::tensor_in(value);
  return tensor != nullptr ? Access::storage(*tensor).view(tensor->shape()) : nullptr;
}

Tensor base_of(const View& view, const Argument& value) {
  return Access::reshaped(Access::tensor_like(*Access::tensor_in(value), view.base), view.layout.base);
}

Layout at_lowest_start(Layout layout) {
  layout.starts = {};
  for (std::size_t axis = 0; axis < layout.shape.rank(); ++axis) {
    const auto [along, step] = layout.axes.at(axis);
    if (step < 0) layout.starts.at(along) -= step * (layout.shape[axis] - 1);
  }
  return layout;
}

const Storage* storage_of(const Graph& graph, std::size_t value) {
  return &Access::storage(*Access::tensor_in(graph.values[value]));
}

/// What the graph may write to, in any of its shapes.
std::set<const Storage*> changed_storages(const Graph& graph) {
  std::set<const Storage*> changed;
  if (!graph.changes_tensors) return changed;
  walk(graph.steps, [&](const GraphStep& step) {
    std::vector<std::size_t> tensors;
    std::ranges::copy_if(step.arguments, std::back_inserter(tensors),
                         [&](std::size_t value) { return Access::tensor_in(graph.values[value]) != nullptr; });
    if (step.kind == GraphStep::Kind::call) {
      for (const std::uint32_t input : step.call.variant->changed_inputs())
        changed.insert(storage_of(graph, tensors[input]));
    } else if (step.kind == GraphStep::Kind::write) {
      changed.insert(storage_of(graph, tensors.front()));
    } else if (step.kind == GraphStep::Kind::loop) {
      // A write to its state is a write to the tensor that has become the state.
      tensors.insert(tensors.end(), step.next.begin(), step.next.end());
      for (const std::size_t value : tensors) changed.insert(storage_of(graph, value));
    }
  });
  return changed;
}

/// The view that a step's result is, if it is one.
std::optional<ViewedValue> view_made_by(const GraphStep& step, const Graph& graph) {
  using Kind = GraphStep::Kind;
  if (step.kind != Kind::view && step.kind != Kind::reshape && step.kind != Kind::clone) return std::nullopt;
  const Shape& shape = Access::tensor_in(graph.values[step.results.front()])->shape();
  if (shape.count() == 0) return std::nullopt;
  const auto source = graph.views.find(step.arguments.front());
  if (source == graph.views.end()) return step.view;
  ViewedValue view = source->second;
  const std::optional<Layout> layout = step.view ? view.layout.then(step.view->layout) : view.layout.reshaped(shape);
  if (!layout) return std::nullopt;
  view.layout = *layout;
  return view;
}

}  // namespace

ArgumentsWithBases::ArgumentsWithBases(std::span<const Argument> given) : given_(given) {
  for (std::size_t place = 0; place < given.size(); ++place) {
    const std::shared_ptr<const View> view = view_in(given[place]);
    if (!view) continue;
    if (extended_.empty()) extended_.assign(given.begin(), given.end());
    const Layout lowest = at_lowest_start(view->layout);
    views.emplace(place, ViewedValue{extended_.size(), lowest, place});
    shifts.emplace(place, view->layout.offset() - lowest.offset());
    extended_.emplace_back(base_of(*view, given[place]));
  }
}

void ArgumentsWithBases::add_to_key(std::vector<std::int64_t>& key) const {
  for (const auto& [place, view] : views) {
    key.push_back(static_cast<std::int64_t>(place));
    for (const auto& [along, step] : view.layout.axes) key.insert(key.end(), {along, step});
  }
}

void find_views(Graph& graph, const Views& arguments) {
  // Any two tensors from outside may be one, so a write to one of them may end any of their views.
  if (!graph.changes_tensors) {
    graph.views = arguments;
    for (std::size_t value = graph.parameters, count = graph.values.size(); value < count; ++value) {
      const std::shared_ptr<const View> view = graph.made[value] ? nullptr : view_in(graph.values[value]);
      if (!view) continue;
      graph.views.emplace(value, ViewedValue{graph.values.size(), view->layout});
      graph.values.emplace_back(base_of(*view, graph.values[value]));
      graph.made.push_back(false);
    }
  }
  const std::set<const Storage*> changed = changed_storages(graph);
  walk(graph.steps, [&](const GraphStep& step) {
    const std::optional<ViewedValue> view = view_made_by(step, graph);
    if (view && !changed.contains(storage_of(graph, step.results.front())))
      graph.views.emplace(step.results.front(), *view);
  });
}

bool has_its_captured_views(const Graph& graph) {
  return std::ranges::all_of(graph.views, [&](const Views::value_type& entry) {
    const auto& [value, recorded] = entry;
    if (value < graph.parameters || graph.made[value]) return true;
    const std::shared_ptr<const View> now = view_in(graph.values[value]);
    return now && now->base.get() == storage_of(graph, recorded.base) && now->layout == recorded.layout;
  });
}

}  // namespace polykern::core
