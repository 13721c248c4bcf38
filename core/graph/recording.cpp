#include "core/graph/recording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/access.hpp"
#include "core/kernel/buckets.hpp"
#include "core/process/api_scope.hpp"

namespace polykern::core {
namespace {

using detail::Access;

bool same_kernel(const GraphStep& one, const GraphStep& another) {
  if (one.kernel == another.kernel) return one.setup == another.setup;
  // An operation makes a kernel for each call, and those of one routine share their variants.
  return one.kernel && another.kernel && one.setup->variants == another.setup->variants &&
         one.setup->definition.output == another.setup->definition.output;
}

bool same_step(const GraphStep& one, const GraphStep& another) {
  return same_kernel(one, another) && !one.operation == !another.operation && one.arguments == another.arguments &&
         one.results == another.results && one.next == another.next &&
         std::ranges::equal(one.body, another.body, same_step);
}

bool same_calls(const Graph& one, const Graph& another) {
  return one.results == another.results && std::ranges::equal(one.steps, another.steps, same_step) &&
         key_of(one.values) == key_of(another.values);
}

void find_operations(std::vector<GraphStep>& steps, std::vector<Operation*>& found) {
  for (GraphStep& step : steps) {
    if (step.operation) found.push_back(&step.operation);
    find_operations(step.body, found);
  }
}

/// Gives a fused graph the values and the operations of a plain one with the same calls. Fusing keeps both in order.
Graph rebound(Graph fused, Graph& plain) {
  std::ranges::copy(plain.values, fused.values.begin());
  std::vector<Operation*> fresh;
  std::vector<Operation*> stale;
  find_operations(plain.steps, fresh);
  find_operations(fused.steps, stale);
  for (std::size_t index = 0; Operation * operation : stale) *operation = *fresh[index++];
  return fused;
}

}  // namespace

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

Recording::Recording(Graph graph, Captures captures, const Recording* earlier, FusedKernels& kernels)
    : plain(std::move(graph)), captures_(std::move(captures)) {
  const ApiScope scope;
  if (earlier != nullptr && same_calls(plain, earlier->plain)) {
    fused = rebound(earlier->fused, plain);
  } else {
    fused = fuse_calls(plain, kernels);
    mark_last_uses(fused);
  }
  mark_last_uses(plain);
  for (const GraphStep& outer : plain.steps) {
    walk(outer, [&](const GraphStep& step) {
      if (step.kernel) setups_.emplace(step.kernel, step.kernel->setup());
    });
  }
}

bool Recording::is_current() const {
  return captures_.unchanged() &&
         std::ranges::all_of(setups_, [](const auto& entry) { return entry.first->setup() == entry.second; });
}

}  // namespace polykern::core
