#include "core/pipeline/plan.hpp"

#include <algorithm>
#include <map>

#include "core/access.hpp"

namespace polykern::core {
namespace {

void add_uses(const Step& step, auto& uses) {
  walk(step, [&](const Step& inner) {
    for (const std::size_t value : inner.arguments) ++uses[value];
    for (const std::size_t value : inner.next) ++uses[value];
  });
}

/// A value from outside these steps may be needed by their next turn, so only their own are given up.
void mark_spent(std::vector<Step>& steps, const std::vector<std::size_t>& all_uses) {
  std::map<std::size_t, std::size_t> uses;
  std::vector<std::size_t> alive;
  for (Step& step : steps) {
    mark_spent(step.turn, all_uses);
    add_uses(step, uses);
    walk(step, [&](const Step& inner) { alive.insert(alive.end(), inner.results.begin(), inner.results.end()); });
    const auto spent = std::ranges::partition(alive, [&](std::size_t value) { return uses[value] < all_uses[value]; });
    step.spent.assign(spent.begin(), spent.end());
    alive.erase(spent.begin(), spent.end());
  }
}

const Tensor& tensor_in(const Argument& value) { return std::get<Tensor>(detail::Access::value(value)); }

class Replay {
 public:
  Replay(const Plan& plan, std::span<const Argument> arguments) : plan_(plan), values_(plan.values.size()) {
    std::ranges::copy(arguments, values_.begin());
  }

  void run(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (step.kernel) {
        call(step);
      } else if (step.operation) {
        values_[step.results.front()] = step.operation(tensor_in(gather(step.arguments).front()));
        ++launches;
      } else {
        repeat(step);
      }
      for (const std::size_t value : step.spent) values_[value].reset();
    }
  }

  [[nodiscard]] std::vector<Argument> gather(std::span<const std::size_t> numbers) const {
    std::vector<Argument> found;
    found.reserve(numbers.size());
    for (const std::size_t number : numbers) found.push_back(values_[number] ? *values_[number] : plan_.values[number]);
    return found;
  }

  /// A captured one is cloned, so that nothing done to it can show in the next replay.
  [[nodiscard]] std::vector<Tensor> tensors(std::span<const std::size_t> numbers) const {
    std::vector<Tensor> found;
    found.reserve(numbers.size());
    for (const std::size_t number : numbers) {
      found.push_back(values_[number] ? tensor_in(*values_[number]) : tensor_in(plan_.values[number]).clone());
    }
    return found;
  }

  std::size_t launches = 0;

 private:
  void call(const Step& step) {
    Results results = step.kernel->run(*step.setup, gather(step.arguments));
    ++launches;
    values_[step.results.front()] = std::move(results.result);
    for (std::size_t index = 0; const std::string& name : step.setup->definition.source->map_names) {
      values_[step.results[++index]] = std::move(results.map.at(name));
    }
  }

  void repeat(const Step& loop) {
    const auto set_state = [&](const std::vector<Tensor>& state) {
      for (std::size_t index = 0; const std::size_t value : loop.results) values_[value] = state[index++];
    };
    set_state(tensors(loop.arguments));
    for (bool again = true; again;) {
      run(loop.turn);
      const std::vector<Tensor> next = tensors(loop.next);
      set_state(next);
      again = goes_on(next.back());
    }
  }

  const Plan& plan_;
  std::vector<std::optional<Argument>> values_;
};

}  // namespace

void walk(const Step& step, const std::function<void(const Step&)>& visit) {
  visit(step);
  for (const Step& inner : step.turn) walk(inner, visit);
}

std::vector<std::size_t> count_uses(const Plan& plan) {
  std::vector<std::size_t> uses(plan.values.size());
  for (const Step& step : plan.steps) add_uses(step, uses);
  for (const std::size_t value : plan.results) ++uses[value];
  return uses;
}

void mark_spent(Plan& plan) { mark_spent(plan.steps, count_uses(plan)); }

std::vector<Tensor> replay(const Plan& plan, std::span<const Argument> arguments, std::size_t& launches) {
  Replay state(plan, arguments);
  state.run(plan.steps);
  launches += state.launches;
  return state.tensors(plan.results);
}

bool goes_on(const Tensor& condition) { return condition.item<double>() != 0; }

}  // namespace polykern::core
