// The vulkan backend's device: its parts, put together.
#include <fmt/ranges.h>

#include <algorithm>

#include "backends/common/errors.hpp"
#include "backends/glsl/compute.hpp"
#include "backends/gpu/quirks/probe.hpp"
#include "backends/gpu/runtime/limits.hpp"
#include "backends/gpu/runtime/scheduler.hpp"
#include "backends/vulkan/buffer.hpp"
#include "backends/vulkan/program.hpp"
#include "backends/vulkan/timestamps.hpp"
#include "ir/serial.hpp"

namespace polykern::vulkan {
namespace {

gpu::ComputeTarget target_of(const Limits& limits, const gpu::Quirks& quirks) {
  gpu::ComputeTarget target{.emit = glsl::emit_compute,
                            .model = {.invocations = static_cast<std::uint32_t>(limits.group_size),
                                      .shared_bytes = static_cast<std::uint32_t>(limits.shared_bytes),
                                      .cores = static_cast<std::uint32_t>(limits.cores),
                                      .subgroup_size = limits.subgroup_size},
                            .groups = limits.groups,
                            .push_words = static_cast<std::uint32_t>(limits.push_constant_bytes / 4),
                            .bindings = limits.bindings,
                            .preserving_widths = limits.preserving_widths,
                            .quirks = quirks,
                            .float_atomics = limits.float_atomics != 0,
                            .f64_atomics = limits.f64_atomics != 0 && limits.i64 != 0,
                            .narrow_storage = limits.narrow_storage != 0,
                            .pace = limits.pace()};
  for (std::uint32_t& groups : target.groups)
    groups = std::min(groups, static_cast<std::uint32_t>(limits.groups_per_axis));
  return target;
}

void require_room(const gpu::ComputePlan& plan, const Limits& limits) {
  if (plan.needs.f64 && limits.f64 == 0) backend::decline("the kernel needs f64, which the device lacks");
  if (plan.needs.i64 && limits.i64 == 0) backend::decline("the kernel needs i64, which the device lacks");
  gpu::require_at_most(plan.needs.local_bytes, limits.local_bytes, "bytes of local arrays");
  for (const gpu::ComputeStep& step : plan.steps)
    gpu::require_at_most(step.bindings(), limits.bindings, "storage buffers");
}

class Device final : public backend::Device {
 public:
  Device(std::uint32_t index, backend::Properties options, gpu::Quirks forced)
      : scheduler_(options),
        context_(index, options),
        queue_(context_, forced.silent_resets || context_.has_silent_resets()) {
    const backend::DeviceInfo info = backend::list_devices()[index];
    forced.silent_resets = queue_.tally() != nullptr;
    const gpu::Quirks known = known_quirks(gpu::Path::vulkan, info, forced);
    identity_ = fmt::format("{} {} {} {}", info.name, info.driver, options, ir::serialize(known));
    target_ = probed(target_of(context_.limits, known), build_, *this);
  }

  backend::Properties capabilities() override {
    return with_findings(with_launch_limits(describe(context_.limits), launch_limits(target_)), target_.quirks);
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return translating([&] { return std::make_unique<Buffer>(queue_, context_.limits, element, count); });
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return scheduler_.compile(kernel, target_, build_, *this);
  }

  void require_fusible(const ir::Program& stages) override { scheduler_.require_fusible(stages, target_); }
  std::unique_ptr<backend::Program> compile_fused(const ir::Program& stages) override {
    return scheduler_.compile_fused(stages, target_, build_);
  }

  bool runs_glsl() override { return true; }
  bool changes_inputs() override { return true; }
  bool runs_groups() override { return true; }
  bool has_timers() override { return has_timestamps(context_); }

  void gather(bool on) noexcept override { queue_.gather(on); }
  std::string identity() override { return identity_; }

  std::unique_ptr<backend::Program> load(const ir::Kernel& /*kernel*/, std::string_view saved) override {
    return restore(saved);
  }
  std::unique_ptr<backend::Program> load_fused(const ir::Program& /*stages*/, std::string_view saved) override {
    return restore(saved);
  }

  void wait(std::uint64_t ticket) override {
    translating([&] { queue_.wait(ticket); });
    outcomes_.check(ticket);
  }

 private:
  std::unique_ptr<backend::Program> restore(std::string_view saved) {
    ProgramCode code;
    ir::deserialize(saved, code);
    return build(std::move(code));
  }

  std::unique_ptr<backend::Program> build(ProgramCode code) {
    require_room(code.plan, context_.limits);
    return translating([&] { return std::make_unique<Program>(context_, queue_, outcomes_, std::move(code)); });
  }

  gpu::BuildPlan build_ = [this](gpu::ComputePlan plan) { return build({std::move(plan)}); };
  gpu::Scheduler scheduler_;
  Context context_;
  Queue queue_;
  Outcomes outcomes_;
  std::string identity_;
  gpu::ComputeTarget target_;
};

}  // namespace
}  // namespace polykern::vulkan

std::unique_ptr<polykern::backend::Device> polykern::backend::open_device(std::uint32_t index,
                                                                          const Properties& options) {
  Properties others = options;
  const gpu::Quirks forced = gpu::take_quirks(others);
  return vulkan::translating([&] { return std::make_unique<vulkan::Device>(index, others, forced); });
}
