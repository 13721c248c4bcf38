// A pipeline as it was recorded. Values go by their number in one list, and each is made in one place.
#pragma once

#include <polykern/argument.hpp>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/kernel/dispatcher.hpp"

namespace polykern::core {

/// Work on one tensor that is replayed as a whole, since the backend or the numbers decide which kernels it runs.
using Operation = std::function<Tensor(const Tensor&)>;

/// A kernel's call, an operation, or without either a loop.
struct GraphStep {
  std::shared_ptr<Dispatcher> kernel{};
  std::shared_ptr<const Setup> setup{};
  Operation operation{};

  /// Of a loop, its first state.
  std::vector<std::size_t> arguments{};
  /// Of a loop, its state: in an iteration, and after the last.
  std::vector<std::size_t> results{};

  std::vector<GraphStep> body;
  /// The state that an iteration leaves, and then its condition.
  std::vector<std::size_t> next{};

  /// The values that nothing needs after this step.
  std::vector<std::size_t> dead_after{};
};

struct Graph {
  /// The pipeline's arguments come first. What the function captured is here as it is. Any other value has a
  /// placeholder of its type and shape.
  std::vector<Argument> values{};
  std::vector<GraphStep> steps{};
  std::vector<std::size_t> results{};
  /// A call changes an argument, so no call may move, and none may run again.
  bool changes_tensors = false;
};

/// Calls `visit` on a step and on all inside it.
void walk(const GraphStep& step, const std::function<void(const GraphStep&)>& visit);

/// How often each value is an operand or a result of the graph.
std::vector<std::size_t> count_uses(const Graph& graph);

/// Fills in `GraphStep::dead_after`.
void mark_last_uses(Graph& graph);

/// Adds the number of kernels and operations that it runs to `launches`.
std::vector<Tensor> replay(const Graph& graph, std::span<const Argument> arguments, std::size_t& launches);

/// Reads a loop's condition.
bool is_true(const Tensor& condition);

}  // namespace polykern::core
