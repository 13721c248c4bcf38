// Which schedule a kernel gets on a device with compute shaders, and the options that have a say in it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "backends/glsl/compute_plan.hpp"

namespace polykern::glsl {

class Scheduler {
 public:
  /// Makes a program, or throws if the device cannot run the plan.
  using Build = std::function<std::unique_ptr<backend::Program>(ComputePlan)>;

  /// Takes its own options out: `optimize=off`, `schedule=TEXT` and `tune=on`. Throws for a bad value.
  explicit Scheduler(backend::Properties& options);

  /// With `tune`, the program times a few schedules in its first launch, so `build` and `device` must outlive it.
  [[nodiscard]] std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel, const ComputeTarget& target,
                                                          const Build& build, backend::Device& device) const;

 private:
  bool optimize_ = true;
  bool tune_ = false;
  std::optional<gpu::Schedule> forced_;
};

}  // namespace polykern::glsl
