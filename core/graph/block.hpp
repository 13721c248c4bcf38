// A graph's steps, or those of a loop in it, as a program in the IR and what a replay gives that.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/graph/generalizer.hpp"
#include "core/graph/graph.hpp"
#include "ir/fusion/kernel_table.hpp"
#include "ir/program/program.hpp"

namespace polykern::core {

struct Plan;

struct Block {
  /// Which of the graph's values a tensor of the program is. A range of `double` is one tensor in each precision.
  struct Source {
    std::size_t value = 0;
    bool doubles = false;
    auto operator<=>(const Source&) const = default;
  };

  /// A scalar that is an argument of the pipeline, as one kernel's parameter takes it.
  struct Passed {
    ir::ScalarId scalar = 0;
    Source source{};
    const SourceParameter* parameter = nullptr;
    std::string kernel{};
  };

  /// A scalar that is where a view starts on an axis of its base, and moves with an argument of the pipeline.
  struct Start {
    ir::ScalarId scalar = 0;
    std::size_t argument = 0;
    std::int64_t offset = 0;  ///< Of the view, before that argument's shift.
    std::int64_t stride = 0;  ///< Of the axis.
    std::int64_t size = 0;
  };

  /// A stage's origin is its step's place among the others.
  /// A loop's outputs are its state, then the values of its body that are used after it, and then its condition.
  ir::Program program{};
  std::vector<Source> sources{};         ///< Of the program's tensors. One that is no value's has that of its likeness.
  std::vector<std::uint64_t> scalars{};  ///< The bits of each that is not passed.
  std::vector<Passed> passed{};
  std::vector<Start> starts{};
  std::map<std::uint32_t, Block> loops{};  ///< By origin.
  /// Iterations may be launched before the conditions of earlier ones are known. The last input is then a tally of the
  /// conditions, and the last output is the next tally: from 0 it counts those that hold, until the first that does not
  /// turns it into its complement for good.
  bool runs_ahead = false;

  std::shared_ptr<const Plan> fused{};
  std::shared_ptr<const Plan> unfused{};  ///< Only if a stage writes to a tensor.
};

/// What one pipeline's recordings share when they are lowered.
struct LoweringContext {
  const LogicalDevice* device = nullptr;  ///< The calls of any other are left as they are.
  bool is_asynchronous = false;           ///< Whether its launches run while the host goes on.
  ir::KernelTable kernels{};
  Generalizer generalizer{};
};

/// Without its plans. It serves any graph that makes the same calls on values of the same types and shapes.
Block lower(const Graph& graph, LoweringContext& context);

}  // namespace polykern::core
