// The launches that a block runs, and the planner that a pipeline's recordings share.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/graph/block.hpp"
#include "core/kernel/compilations.hpp"
#include "ir/fusion/fuse.hpp"

namespace polykern::core {

/// The code of a stage that is no recorded step: a kernel for any device, or a group for the one that agreed to it.
class StageCode {
 public:
  StageCode(const ir::Kernel& kernel, bool softens) : kernel_(std::in_place, kernel, softens) {}
  StageCode(std::vector<std::uint8_t> group, const Candidate* device) : group_(std::move(group)), only_(device) {}

  [[nodiscard]] bool is_for(const Candidate& candidate) const { return kernel_ || only_ == &candidate; }
  const Compiled& compiled_on(OpenDevice& device);

 private:
  std::optional<KernelCode> kernel_;
  std::vector<std::uint8_t> group_;
  const Candidate* only_ = nullptr;
  Compilations compilations_;
};

struct PlannedStage {
  ir::Stage stage{};  ///< Without its parts.
  std::string name{};
  std::shared_ptr<StageCode> code{};       ///< Null for a view or a recorded step.
  std::vector<PlannedStage> parts;         ///< For when no device takes the code.
  std::vector<ir::TensorId> dead_after{};  ///< What nothing needs after it.
};

struct Plan {
  std::shared_ptr<LogicalDevice> device{};  ///< It outlives the code.
  ir::Program program{};                    ///< Without its stages.
  std::vector<PlannedStage> stages{};
  std::vector<ir::TensorId> changed_inputs{};
};

/// Keeps what it has planned and compiled, so that a new recording costs only what is new in it. For one thread at a
/// time.
class Planner {
 public:
  /// The graph as a block with its plans, for `best`, which is a candidate of the device of its first call. Both may be
  /// null. Throws `InvalidError` if POLYKERN_FUSION is not understood.
  Block plan(const Graph& graph, const std::shared_ptr<LogicalDevice>& device, Candidate* best);

 private:
  /// All that is kept for one `Device`.
  struct Kept {
    std::shared_ptr<LogicalDevice> device;
    Candidate* best = nullptr;
    ir::FusionTarget target{};
    LoweringContext lowering{};
    std::map<std::string, std::shared_ptr<StageCode>> codes{};
    std::deque<std::pair<ir::Program, std::shared_ptr<const Plan>>> plans{};  ///< Oldest first.
  };

  void prepare_for(const std::shared_ptr<LogicalDevice>& device, Candidate* best);
  void add_plans(Block& block, std::optional<std::uint64_t> shuffle);
  std::shared_ptr<const Plan> fused_plan(const ir::Program& program);
  std::shared_ptr<const Plan> plan_for(ir::Program program);
  std::vector<PlannedStage> planned(const ir::Program& program, std::vector<ir::Stage> stages,
                                    const std::vector<ir::TensorId>& kept);
  std::shared_ptr<StageCode> code_for(const ir::Program& program, const ir::Stage& stage);

  std::optional<Kept> kept_;
};

}  // namespace polykern::core
