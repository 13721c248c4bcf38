#include "backends/gpu/runtime/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "backends/common/cache.hpp"
#include "backends/common/errors.hpp"
#include "backends/gpu/fusion/fusion.hpp"
#include "backends/gpu/quirks/probe.hpp"
#include "backends/gpu/schedule/choose.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/bytes.hpp"

namespace polykern::gpu {
namespace {

/// Such a sum is the same on every run, so no timing may decide its order.
bool has_compensated_sum(const ir::Kernel& kernel) {
  return std::ranges::any_of(ir::reduction_loops(kernel), [&](const ir::Instruction* loop) {
    return !reductions_of(kernel, *loop)->take_compensations().empty();
  });
}

bool is_on(const std::string& name, const std::string& value) {
  if (value == "on" || value == "1") return true;
  if (value == "off" || value == "0") return false;
  backend::reject("the option '{}' takes on or off, not '{}'", name, value);
}

ComputePlan plain_plan(const ir::Kernel& kernel, const ComputeTarget& target) {
  return plan_compute(kernel, plain_schedule(kernel, target.model), target);
}

ComputePlan noted(ComputePlan plan, const std::string& note) {
  if (!note.empty()) plan.summary += ": " + note;
  return plan;
}

/// A schedule that passes a limit of the device must not cost the kernel its backend.
std::unique_ptr<backend::Program> build_or_plain(const ir::Kernel& kernel, const Schedule& schedule,
                                                 const std::string& note, const ComputeTarget& target,
                                                 const BuildPlan& build) {
  ComputePlan plan = noted(plan_compute(kernel, schedule, target), note);
  if (schedule == plain_schedule(kernel, target.model)) return build(std::move(plan));
  if (target.quirks.may_cut(plan.loop_iterations)) {
    ComputePlan shorter = plain_plan(kernel, target);
    if (shorter.loop_iterations <= plan.loop_iterations && schedule.lanes == 1) {
      return build(noted(std::move(shorter), "the driver may cut its loops short"));
    }
  }
  try {
    return build(std::move(plan));
  } catch (const backend::Error& error) {
    if (error.status != POLYKERN_UNSUPPORTED) throw;
    return build(noted(plain_plan(kernel, target), fmt::format("with {}, {}", to_text(schedule), error.what())));
  }
}

/// Times several schedules on the arguments of its first launch, goes on with the fastest, and remembers that under
/// `key`. The first is built at once, so that a kernel is still declined when it is compiled. It stays, untimed, if the
/// kernel can fail.
class Tuner : public backend::Program {
 public:
  using Build = std::function<std::unique_ptr<backend::Program>(const Schedule&)>;

  Tuner(backend::Device& device, std::vector<Schedule> schedules, Build build, std::string key)
      : device_(device), schedules_(std::move(schedules)), build_(std::move(build)), key_(std::move(key)) {}

  polykern_ticket launch(const backend::Launch& launch) override {
    {
      const std::scoped_lock lock(mutex_);
      if (!tuned_) tune(launch);
    }
    return (better_ ? better_ : first_)->launch(launch);
  }

  const char* generated_code() override { return first_->generated_code(); }
  std::string summary() override {
    return fmt::format("{}; {} schedules are timed in the first call", first_->summary(), schedules_.size());
  }

 private:
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  /// A launch writes only its outputs, so it can be repeated.
  void tune(const backend::Launch& launch) {
    std::size_t best = 0;
    double least = seconds_for(*first_, launch);
    for (std::size_t index = 1; index < schedules_.size() && least != kNever; ++index) {
      std::unique_ptr<backend::Program> rival = build_(schedules_[index]);
      const double seconds = seconds_for(*rival, launch);
      // The estimate stands against a gain that is within the noise.
      if (seconds >= 0.98 * least) continue;
      least = seconds;
      best = index;
      better_ = std::move(rival);
    }
    backend::remember(key_, to_text(schedules_[best]));
    tuned_ = true;
  }

  double seconds_for(backend::Program& program, const backend::Launch& launch) {
    constexpr double kSampleSeconds = 2e-3;
    double least = kNever;
    for (int sample = 0, launches = 1; sample < 4; ++sample) {
      const auto start = std::chrono::steady_clock::now();
      polykern_ticket ticket = program.launch(launch);
      if (ticket.must_wait != 0) return forget(ticket);
      for (int made = 1; made < launches; ++made) ticket = program.launch(launch);
      device_.wait(ticket.id);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      least = std::min(least, taken.count() / launches);
      launches = static_cast<int>(std::clamp(kSampleSeconds / least, 1.0, 32.0));
    }
    return least;
  }

  double forget(polykern_ticket ticket) {
    try {
      device_.wait(ticket.id);
    } catch (const backend::Error& error) {
      // The launch that counts reports a cell's failure again.
      if (error.status == POLYKERN_DEVICE_LOST) throw;
    }
    return kNever;
  }

  backend::Device& device_;
  std::vector<Schedule> schedules_;
  Build build_;
  std::string key_;
  std::unique_ptr<backend::Program> first_ = build_(schedules_.front());
  std::unique_ptr<backend::Program> better_;
  std::mutex mutex_;
  bool tuned_ = false;
};

}  // namespace

Scheduler::Scheduler(backend::Properties& options) {
  backend::Properties others;
  for (const auto& [name, value] : options) {
    if (name == "optimize" || name == "tune") {
      (name == "tune" ? tune_ : optimize_) = is_on(name, value);
    } else if (name == "schedule") {
      try {
        forced_ = parse_schedule(value);
      } catch (const std::invalid_argument& error) {
        backend::reject("{}", error.what());
      }
    } else {
      others.emplace_back(name, value);
    }
  }
  options = std::move(others);
}

std::unique_ptr<backend::Program> Scheduler::compile(const ir::Kernel& kernel, const ComputeTarget& target,
                                                     const BuildPlan& build, backend::Device& device) const {
  if (kernel.scheduled()) return build(plan_compute(kernel, {}, target));
  if (forced_) return build(plan_compute(kernel, *forced_, target));
  if (!optimize_) return build(noted(plain_plan(kernel, target), "optimize is off"));
  const auto choice = choose(kernel, target.model);
  if (!tune_ || choice.schedules.size() == 1 || has_compensated_sum(kernel))
    return build_or_plain(kernel, choice.schedules.front(), choice.obstacle, target, build);

  const std::vector<std::uint8_t> bytes = to_bytes(kernel);
  const std::string key = fmt::format("tuned {} {}", device.identity(), std::string(bytes.begin(), bytes.end()));
  if (const std::optional<std::string> best = backend::cached(key)) {
    return build_or_plain(kernel, parse_schedule(*best), "tuned earlier", target, build);
  }
  const auto build_one = [=](const Schedule& schedule) { return build_or_plain(kernel, schedule, {}, target, build); };
  return std::make_unique<Tuner>(device, choice.schedules, build_one, key);
}

void Scheduler::require_fusible(const ir::Program& stages, const ComputeTarget& target) const {
  if (!optimize_) backend::decline("optimize is off");
  require_at_most(stages.inputs.size() + stages.outputs.size(), launch_limits(target).tensors, "tensors");
  gpu::require_fusible(stages, forced_, target.model);
}

std::unique_ptr<backend::Program> Scheduler::compile_fused(const ir::Program& stages, const ComputeTarget& target,
                                                           const BuildPlan& build) const {
  const LaunchSequence fused = plan_fused_launch(stages, forced_, target.model, target.quirks.arithmetic());
  ComputePlan plan = emit_launches(fused.launches.front(), fused, target);
  if (target.quirks.may_cut(plan.loop_iterations)) backend::decline("the driver may cut the stages' loops short");
  return build(std::move(plan));
}

LaunchLimits launch_limits(const ComputeTarget& target) {
  // Beyond this a launch gains little, and its cells run out of registers.
  constexpr std::uint64_t kMostTensors = 64;
  // A schedule that needs more buffers for its scratch gives way to the plain one.
  const std::uint64_t reserved = target.quirks.silent_resets ? 2 : 1;
  const std::uint64_t tensors = std::clamp(target.bindings, reserved + 2, kMostTensors + reserved) - reserved;
  // Scalars that do not fit the push constants go in the control buffer.
  return {.tensors = tensors, .outputs = tensors - 1, .scalars = 256};
}

ComputeTarget probed(ComputeTarget target, const BuildPlan& build, backend::Device& device) {
  const auto compile_plainly = [&](const ir::Kernel& kernel, const Quirks& assumed) {
    ComputeTarget assuming = target;
    assuming.quirks = assumed;
    return build(plain_plan(kernel, assuming));
  };
  target.quirks = probe(device, compile_plainly, target.quirks, {target.model.subgroup_size, target.model.invocations});
  if (target.quirks.wrong_subgroups) target.model.subgroup_size = 1;
  return target;
}

ComputePlan portable_plan(const ir::Kernel& kernel, ComputeTarget target) {
  target.groups = {INT32_MAX, INT32_MAX, INT32_MAX};
  ComputePlan plan = plan_compute(kernel, choose(kernel, target.model).schedules.front(), target);
  return plan.steps.size() == 1 ? plan : plain_plan(kernel, target);
}

}  // namespace polykern::gpu
