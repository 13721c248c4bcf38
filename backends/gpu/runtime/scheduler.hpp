// Which schedule a kernel gets on a device with compute shaders, and the options that have a say in it.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "backends/common/backend.hpp"
#include "backends/gpu/runtime/compute_plan.hpp"
#include "backends/gpu/runtime/limits.hpp"

namespace polykern::gpu {

/// Makes a program, or throws if the device cannot run the plan.
using BuildPlan = std::function<std::unique_ptr<backend::Program>(ComputePlan)>;

class Scheduler {
 public:
  /// Takes its own options out: `optimize=off`, `schedule=TEXT` and `tune=on`. Throws for a bad value.
  explicit Scheduler(backend::Properties& options);

  /// With `tune`, the program times a few schedules in its first launch, so `build` and `device` must outlive it.
  [[nodiscard]] std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel, const ComputeTarget& target,
                                                          const BuildPlan& build, backend::Device& device) const;

  /// As those of `backend::Device`.
  void require_fusible(const ir::Program& stages, const ComputeTarget& target) const;
  [[nodiscard]] std::unique_ptr<backend::Program> compile_fused(const ir::Program& stages, const ComputeTarget& target,
                                                                const BuildPlan& build) const;

 private:
  bool optimize_ = true;
  bool tune_ = false;
  std::optional<Schedule> forced_;
};

/// What a compute shader takes, beside the buffers that the backend itself needs.
LaunchLimits launch_limits(const ComputeTarget& target);

/// The target, with the quirks that `probe` finds added to those that it has.
ComputeTarget probed(ComputeTarget target, const BuildPlan& build, backend::Device& device);

/// For exporting: a plan of one launch that any device can run as a single dispatch. With `push_words` at 0, the
/// control buffer holds every parameter.
ComputePlan portable_plan(const ir::Kernel& kernel, ComputeTarget target);

}  // namespace polykern::gpu
