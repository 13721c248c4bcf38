#include "core/graph/plan.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <random>
#include <ranges>
#include <set>

#include "core/process/log.hpp"
#include "ir/program/excerpt.hpp"
#include "ir/program/program_bytes.hpp"

namespace polykern::core {
namespace {

constexpr std::size_t kMaxKeptPlans = 64;
/// Beyond either of these, a planner starts afresh.
constexpr std::size_t kMaxKeptKernels = 16384;
constexpr std::size_t kMaxKeptCodes = 256;

/// Nothing if POLYKERN_FUSION turns fusing off, and otherwise `ir::Program::shuffle`.
std::optional<std::uint64_t> wanted_fusion() {
  const char* variable = std::getenv("POLYKERN_FUSION");
  const std::string_view wanted = variable != nullptr ? variable : "";
  if (wanted.empty() || wanted == "on") return 0;
  if (wanted == "off") return std::nullopt;
  constexpr std::string_view kRandom = "random:";
  if (std::uint64_t seed = 0; wanted.starts_with(kRandom)) {
    const auto [end, error] = std::from_chars(wanted.begin() + kRandom.size(), wanted.end(), seed);
    if (error == std::errc{} && end == wanted.end()) return std::max<std::uint64_t>(std::mt19937_64(seed)(), 1);
  }
  throw InvalidError(fmt::format("POLYKERN_FUSION is '{}'; it takes on, off or random:SEED", wanted));
}

ir::FusionTarget target_of(LogicalDevice& owner, const std::shared_ptr<OpenDevice>& device) {
  ir::FusionTarget target;
  const std::map<std::string, std::size_t*> limits{
      {"launch_tensors", &target.tensors}, {"launch_outputs", &target.outputs}, {"launch_scalars", &target.scalars}};
  try {
    for (const auto& [name, value] : device->capabilities()) {
      if (limits.contains(name)) std::from_chars(value.data(), value.data() + value.size(), *limits.at(name));
    }
  } catch (const BackendError& error) {
    log_info("{} does not give its capabilities: {}", device->name(), error.what());
  }
  target.fuses = [&owner, device](const ir::Program& stages) {
    try {
      device->require_fusible(ir::to_bytes(stages));
      return true;
    } catch (const BackendError& error) {
      const std::string name = ir::title_of(stages.stages);
      const SubjectScope subject(owner.subject(name));
      log_info("{} keeps {} stages apart: {}", device->name(), stages.stages.size(), error.what());
      return false;
    }
  };
  return target;
}

}  // namespace

const Compiled& StageCode::compiled_on(OpenDevice& device) {
  return compilations_.on(
      device, 1, [&](std::size_t) { return kernel_ ? device.compile(*kernel_) : device.compile_fused(group_); });
}

Block Planner::plan(const Graph& graph, const std::shared_ptr<LogicalDevice>& device, Candidate* best) try {
  const std::optional<std::uint64_t> shuffle = wanted_fusion();
  prepare_for(device, best);
  Block block = lower(graph, kept_->lowering);
  add_plans(block, shuffle);
  return block;
} catch (const ir::InvalidKernel& error) {
  report_compiler_bug(error);
}

void Planner::prepare_for(const std::shared_ptr<LogicalDevice>& device, Candidate* best) {
  if (kept_ && kept_->device == device && kept_->best == best && kept_->lowering.kernels.size() < kMaxKeptKernels &&
      kept_->codes.size() < kMaxKeptCodes)
    return;
  kept_.reset();
  kept_.emplace(Kept{.device = device, .best = best});
  if (best == nullptr) return;
  kept_->target = target_of(*device, best->device());
  kept_->lowering.device = device.get();
  kept_->lowering.is_asynchronous = !best->is_host();
}

void Planner::add_plans(Block& block, std::optional<std::uint64_t> shuffle) {
  for (auto& [origin, body] : block.loops) add_plans(body, shuffle);
  block.program.shuffle = shuffle.value_or(0);
  block.fused = shuffle ? fused_plan(block.program) : plan_for(block.program);
  if (!block.fused->changed_inputs.empty()) block.unfused = plan_for(block.program);
}

std::shared_ptr<const Plan> Planner::fused_plan(const ir::Program& program) {
  for (const auto& [written, plan] : std::views::reverse(kept_->plans)) {
    if (written == program) return plan;
  }
  ir::Program fused = ir::fuse(program, kept_->target, kept_->lowering.kernels);
  if (logs(LogLevel::info)) write_log("a pipeline runs as:\n" + ir::print(fused));
  if (kept_->plans.size() == kMaxKeptPlans) kept_->plans.pop_front();
  return kept_->plans.emplace_back(program, plan_for(std::move(fused))).second;
}

std::shared_ptr<const Plan> Planner::plan_for(ir::Program program) {
  Plan plan{.device = kept_->device};
  const ir::Changes changes(program);
  std::ranges::copy_if(program.inputs, std::back_inserter(plan.changed_inputs),
                       [&](ir::TensorId id) { return changes.ever(id); });
  plan.stages = planned(program, std::exchange(program.stages, {}), program.outputs);
  plan.program = std::move(program);
  return std::make_shared<const Plan>(std::move(plan));
}

/// Each tensor that they read or make is given up after its last use, unless it is `kept`.
std::vector<PlannedStage> Planner::planned(const ir::Program& program, std::vector<ir::Stage> stages,
                                           const std::vector<ir::TensorId>& kept) {
  std::vector<PlannedStage> all(stages.size());
  std::set<ir::TensorId> alive(kept.begin(), kept.end());
  for (std::size_t place = stages.size(); place-- > 0;) {
    ir::Stage& stage = stages[place];
    PlannedStage& one = all[place];
    std::vector<ir::TensorId> touched = stage.inputs;
    touched.insert(touched.end(), stage.outputs.begin(), stage.outputs.end());
    std::ranges::copy_if(touched, std::back_inserter(one.dead_after),
                         [&](ir::TensorId id) { return alive.insert(id).second; });
    if (!stage.origin && !stage.is_view()) one.code = code_for(program, stage);
    one.parts = planned(program, std::exchange(stage.parts, {}), touched);
    one.name = ir::title_of({&stage, 1});
    one.stage = std::move(stage);
  }
  return all;
}

std::shared_ptr<StageCode> Planner::code_for(const ir::Program& program, const ir::Stage& stage) {
  if (stage.kind == ir::StageKind::cells) {
    std::shared_ptr<StageCode>& code = kept_->codes[fmt::format("{} {}", fmt::ptr(stage.kernel.get()), stage.softens)];
    if (!code) code = std::make_shared<StageCode>(*stage.kernel, stage.softens);
    return code;
  }
  const ir::Program group = ir::Excerpt(program, stage.parts, stage.outputs).program;
  std::shared_ptr<StageCode>& code = kept_->codes[ir::identity_of(group)];
  if (!code) code = std::make_shared<StageCode>(ir::to_bytes(group), kept_->best);
  return code;
}

}  // namespace polykern::core
