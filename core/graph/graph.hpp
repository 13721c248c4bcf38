// A pipeline as it was recorded. Values go by their number in one list, and each is made in one place.
#pragma once

#include <polykern/argument.hpp>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/kernel/dispatcher.hpp"

namespace polykern::core {

/// Work on one tensor that is replayed as a whole, since the backend or the numbers decide which kernels it runs.
struct Operation {
  std::function<Tensor(const Tensor&)> run{};
  /// If not empty, it only computes, and any other with this key computes the same.
  std::string key{};
};

/// What the recording of a kernel's call found out about it.
struct RecordedCall {
  std::shared_ptr<Dispatcher> kernel{};
  std::shared_ptr<const Setup> setup{};
  std::shared_ptr<Variant> variant{};
  Shape cells{};
  bool doubles = false;
  bool converts = false;  ///< An argument has another type than the kernel reads.
  std::vector<ScalarArgument> scalars{};
  std::vector<std::size_t> constants{};  ///< The values that are the kernel's tensor constants.
  Demand demand{};                       ///< Empty unless its device is choosing where calls run.
};

/// A value that is a view of another, which never changes.
struct ViewedValue {
  std::size_t base = 0;
  Layout layout{};
  /// The argument of the pipeline that it is a part of, and so moves with from one replay to the next.
  std::optional<std::size_t> argument{};

  bool operator==(const ViewedValue&) const = default;
};

using Views = std::map<std::size_t, ViewedValue>;
/// For each argument that is a view, how many elements further on it lies than its layout in the graph says.
using Shifts = std::map<std::size_t, std::int64_t>;

/// Work that changes its first argument, and is replayed as a whole.
using Write = std::function<void(std::span<const Argument>)>;

struct GraphStep {
  enum class Kind : std::uint8_t { call, operation, reshape, clone, view, write, loop };

  Kind kind = Kind::call;
  std::string name{};  ///< Of the kernel or the operation.
  RecordedCall call{};
  Operation operation{};
  /// Of a view, which its operation makes: where it lies in a clone of its argument.
  std::optional<ViewedValue> view{};
  Write write{};
  /// Of a loop, its first state.
  std::vector<std::size_t> arguments{};
  /// Of a loop, its state: in an iteration, and after the last.
  std::vector<std::size_t> results{};
  std::vector<GraphStep> body;
  /// The state that an iteration leaves, and then its condition.
  std::vector<std::size_t> next{};
};

struct Graph {
  /// The pipeline's arguments come first. What the function captured is here as it is. Any other value has a
  /// placeholder of its type and shape.
  std::vector<Argument> values{};
  std::size_t parameters = 0;
  std::vector<bool> made{};  ///< For each value, whether a step makes it.
  std::vector<GraphStep> steps{};
  std::vector<std::size_t> results{};
  bool changes_tensors = false;
  Views views{};  ///< By value, those that a stage may read through.
};

/// Calls `visit` on each step, and on all inside it.
inline void walk(std::span<const GraphStep> steps, const std::function<void(const GraphStep&)>& visit) {
  for (const GraphStep& step : steps) {
    visit(step);
    walk(step.body, visit);
  }
}

}  // namespace polykern::core
