#include "core/graph/recording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/access.hpp"
#include "core/kernel/buckets.hpp"
#include "core/process/api_scope.hpp"

namespace polykern::core {

using detail::Access;

std::vector<std::int64_t> key_of(std::span<const Argument> arguments) {
  const ApiScope scope;
  std::vector<std::int64_t> key;
  for (const Argument& argument : arguments) {
    const auto& value = Access::value(argument);
    if (Access::unusable(argument) != nullptr)
      require_usable(argument, "argument", fmt::format("#{}", &argument - arguments.data() + 1));
    key.push_back(-1 - static_cast<std::int64_t>(value.index()));
    const auto* fraction = std::get_if<double>(&value);
    if (const auto* tensor = std::get_if<Tensor>(&value)) {
      const Tensor& widest = *Access::tensor_in(argument, true);
      key.insert(key.end(), {static_cast<std::int64_t>(tensor->dtype()), tensor->is_image() ? 1 : 0,
                             static_cast<std::int64_t>(widest.dtype()), Access::is_single(widest) ? 1 : 0});
      key.insert(key.end(), tensor->shape().begin(), tensor->shape().end());
    } else if (const auto* whole = std::get_if<std::int64_t>(&value)) {
      key.push_back(&bucket_of(*whole) - kBuckets.data());
    } else if (fraction != nullptr && is_whole(*fraction)) {
      key.push_back(&bucket_of(static_cast<std::int64_t>(*fraction)) - kBuckets.data());
    }
  }
  return key;
}

Recording::Recording(Graph recorded, Captures captures, Planner& planner)
    : graph(std::move(recorded)), captures_(std::move(captures)) {
  const ApiScope scope;
  block = planner.plan(graph);
  walk(graph.steps, [&](const GraphStep& step) {
    if (step.call.kernel) setups_.emplace(step.call.kernel, step.call.kernel->setup());
  });
}

bool Recording::is_current() const {
  return captures_.unchanged() &&
         std::ranges::all_of(setups_, [](const auto& entry) { return entry.first->setup() == entry.second; });
}

}  // namespace polykern::core
