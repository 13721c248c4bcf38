#include "backends/gpu/runtime/scheduler.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "backends/common/cache.hpp"
#include "backends/common/errors.hpp"
#include "backends/gpu/quirks/probe.hpp"
#include "backends/gpu/runtime/tuner.hpp"
#include "backends/gpu/schedule/choose.hpp"
#include "ir/bytes.hpp"

namespace polykern::gpu {
namespace {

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
  if (const auto budget = target.behavior.quirks.loop_budget; budget && plan.loop_iterations > *budget) {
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
  if (!tune_ || choice.schedules.size() == 1)
    return build_or_plain(kernel, choice.schedules.front(), choice.obstacle, target, build);

  const std::vector<std::uint8_t> bytes = to_bytes(kernel);
  const std::string key = fmt::format("tuned {} {}", device.identity(), std::string(bytes.begin(), bytes.end()));
  if (const std::optional<std::string> best = backend::cached(key)) {
    return build_or_plain(kernel, parse_schedule(*best), "tuned earlier", target, build);
  }
  return make_tuner(
      device, choice.schedules,
      [kernel, target, build](const Schedule& schedule) { return build_or_plain(kernel, schedule, {}, target, build); },
      [key](const Schedule& best) { backend::remember(key, to_text(best)); });
}

ComputeTarget probed(ComputeTarget target, const BuildPlan& build, backend::Device& device) {
  const auto compile_plainly = [&](const ir::Kernel& kernel, const Behavior& assumed) {
    ComputeTarget assuming = target;
    assuming.behavior = assumed;
    return build(plain_plan(kernel, assuming));
  };
  target.behavior = probe(device, compile_plainly, target.behavior);
  return target;
}

ComputePlan portable_plan(const ir::Kernel& kernel, ComputeTarget target) {
  target.groups = {INT32_MAX, INT32_MAX, INT32_MAX};
  target.behavior.quirks.offset_barriers = true;
  ComputePlan plan = plan_compute(kernel, choose(kernel, target.model).schedules.front(), target);
  return plan.steps.size() == 1 ? plan : plain_plan(kernel, target);
}

}  // namespace polykern::gpu
