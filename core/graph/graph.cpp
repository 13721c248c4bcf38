#include "core/graph/graph.hpp"

#include <algorithm>
#include <map>

#include "core/access.hpp"

namespace polykern::core {
namespace {

void add_uses(const GraphStep& step, auto& uses) {
  walk(step, [&](const GraphStep& inner) {
    for (const std::size_t value : inner.arguments) ++uses[value];
    for (const std::size_t value : inner.next) ++uses[value];
  });
}

/// A value from outside these steps may be needed by their next iteration, so only their own are given up.
void mark_last_uses(std::vector<GraphStep>& steps, const std::vector<std::size_t>& all_uses) {
  std::map<std::size_t, std::size_t> uses;
  std::vector<std::size_t> alive;
  for (GraphStep& step : steps) {
    mark_last_uses(step.body, all_uses);
    add_uses(step, uses);
    walk(step, [&](const GraphStep& inner) { alive.insert(alive.end(), inner.results.begin(), inner.results.end()); });
    const auto dead = std::ranges::partition(alive, [&](std::size_t value) { return uses[value] < all_uses[value]; });
    step.dead_after.assign(dead.begin(), dead.end());
    alive.erase(dead.begin(), dead.end());
  }
}

class Replay {
 public:
  Replay(const Graph& graph, std::span<const Argument> arguments) : graph_(graph), values_(graph.values.size()) {
    std::ranges::copy(arguments, values_.begin());
  }

  void run(const std::vector<GraphStep>& steps) {
    for (const GraphStep& step : steps) {
      if (step.kernel) {
        call(step);
      } else if (step.operation) {
        values_[step.results.front()] = step.operation(*detail::Access::tensor_in(gather(step.arguments).front()));
        ++launches;
      } else {
        repeat(step);
      }
      for (const std::size_t value : step.dead_after) values_[value].reset();
    }
  }

  [[nodiscard]] std::vector<Argument> gather(std::span<const std::size_t> numbers) const {
    std::vector<Argument> found;
    found.reserve(numbers.size());
    for (const std::size_t number : numbers)
      found.push_back(values_[number] ? *values_[number] : graph_.values[number]);
    return found;
  }

  /// A captured one is cloned, so that nothing done to it can show in the next replay.
  [[nodiscard]] std::vector<Tensor> tensors(std::span<const std::size_t> numbers) const {
    std::vector<Tensor> found;
    found.reserve(numbers.size());
    for (const std::size_t number : numbers) {
      found.push_back(values_[number] ? *detail::Access::tensor_in(*values_[number])
                                      : detail::Access::tensor_in(graph_.values[number])->clone());
    }
    return found;
  }

  std::size_t launches = 0;

 private:
  void call(const GraphStep& step) {
    Results results = step.kernel->run(*step.setup, gather(step.arguments));
    ++launches;
    values_[step.results.front()] = std::move(results.result);
    for (std::size_t index = 0; const std::string& name : step.setup->definition.source->map_names) {
      values_[step.results[++index]] = std::move(results.map.at(name));
    }
  }

  void repeat(const GraphStep& loop) {
    const auto set_state = [&](const std::vector<Tensor>& state) {
      for (std::size_t index = 0; const std::size_t value : loop.results) values_[value] = state[index++];
    };
    set_state(tensors(loop.arguments));
    for (bool again = true; again;) {
      run(loop.body);
      const std::vector<Tensor> next = tensors(loop.next);
      set_state(next);
      again = is_true(next.back());
    }
  }

  const Graph& graph_;
  std::vector<std::optional<Argument>> values_;
};

}  // namespace

void walk(const GraphStep& step, const std::function<void(const GraphStep&)>& visit) {
  visit(step);
  for (const GraphStep& inner : step.body) walk(inner, visit);
}

std::vector<std::size_t> count_uses(const Graph& graph) {
  std::vector<std::size_t> uses(graph.values.size());
  for (const GraphStep& step : graph.steps) add_uses(step, uses);
  for (const std::size_t value : graph.results) ++uses[value];
  return uses;
}

void mark_last_uses(Graph& graph) { mark_last_uses(graph.steps, count_uses(graph)); }

std::vector<Tensor> replay(const Graph& graph, std::span<const Argument> arguments, std::size_t& launches) {
  Replay state(graph, arguments);
  state.run(graph.steps);
  launches += state.launches;
  return state.tensors(graph.results);
}

bool is_true(const Tensor& condition) { return condition.item<double>() != 0; }

}  // namespace polykern::core
