#include "backends/glsl/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/common/cache.hpp"
#include "backends/glsl/expressions.hpp"
#include "backends/gpu/runtime/tuner.hpp"
#include "backends/gpu/schedule/choose.hpp"
#include "ir/bytes.hpp"

namespace polykern::glsl {
namespace {

bool is_on(const std::string& name, const std::string& value) {
  if (value == "on" || value == "1") return true;
  if (value == "off" || value == "0") return false;
  throw backend::Error(POLYKERN_INVALID, fmt::format("the option '{}' takes on or off, not '{}'", name, value));
}

ComputePlan noted(ComputePlan plan, const std::string& note) {
  if (!note.empty()) plan.summary += ": " + note;
  return plan;
}

/// No schedule may cost a kernel the backend.
std::unique_ptr<backend::Program> build_or_plain(const ir::Kernel& kernel, const gpu::Schedule& schedule,
                                                 const std::string& note, const ComputeTarget& target,
                                                 const Scheduler::Build& build) {
  const gpu::Schedule plain = plain_schedule(kernel, target.machine);
  ComputePlan plan = noted(plan_compute(kernel, schedule, target), note);
  if (schedule == plain) return build(std::move(plan));
  if (target.behaviour.loop_budget && plan.loop_passes > *target.behaviour.loop_budget) {
    ComputePlan shorter = plan_compute(kernel, plain, target);
    if (shorter.loop_passes <= plan.loop_passes && schedule.lanes == 1) {
      return build(noted(std::move(shorter), "the driver may cut its loops short"));
    }
  }
  try {
    return build(std::move(plan));
  } catch (const backend::Error& error) {
    if (error.status != POLYKERN_UNSUPPORTED) throw;
    return build(
        noted(plan_compute(kernel, plain, target), fmt::format("with {}, {}", to_text(schedule), error.what())));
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
        forced_ = gpu::parse_schedule(value);
      } catch (const std::invalid_argument& error) {
        throw backend::Error(POLYKERN_INVALID, error.what());
      }
    } else {
      others.emplace_back(name, value);
    }
  }
  options = std::move(others);
}

std::unique_ptr<backend::Program> Scheduler::compile(const ir::Kernel& kernel, const ComputeTarget& target,
                                                     const Build& build, backend::Device& device) const {
  if (kernel.scheduled()) return build(plan_compute(kernel, {}, target));
  if (forced_) return build(plan_compute(kernel, *forced_, target));
  if (!optimize_)
    return build(noted(plan_compute(kernel, plain_schedule(kernel, target.machine), target), "optimize is off"));
  const gpu::Choice choice = choose(kernel, target.machine);
  if (!tune_ || choice.schedules.size() == 1)
    return build_or_plain(kernel, choice.schedules.front(), choice.obstacle, target, build);

  const std::vector<std::uint8_t> bytes = to_bytes(kernel);
  const std::string key = fmt::format("tuned {} {}", device.identity(), std::string(bytes.begin(), bytes.end()));
  if (const std::optional<std::string> best = backend::cached(key)) {
    return build_or_plain(kernel, gpu::parse_schedule(*best), "tuned earlier", target, build);
  }
  return make_tuner(
      device, choice.schedules,
      [kernel, target, build](const gpu::Schedule& schedule) {
        return build_or_plain(kernel, schedule, {}, target, build);
      },
      [key](const gpu::Schedule& best) { backend::remember(key, to_text(best)); });
}

}  // namespace polykern::glsl
