// The gl backend's devices: one that runs compute shaders on buffers, and one that runs fragment shaders on textures.
#include <algorithm>
#include <functional>

#include "backends/common/errors.hpp"
#include "backends/egl/exchange.hpp"
#include "backends/gl/compute_program.hpp"
#include "backends/gl/fragment_program.hpp"
#include "backends/gpu/quirks/probe.hpp"
#include "backends/gpu/runtime/scheduler.hpp"

namespace polykern::gl {
namespace {

egl::TensorBytes bytes_of(backend::Buffer& buffer) {
  const auto* storage = dynamic_cast<const StorageBuffer*>(&buffer);
  return {buffer, storage != nullptr ? storage->name() : 0};
}

/// Before the probe. ESSL has `fma` and `precise` only from version 3.20, and fragment shaders are written in 3.00.
gpu::Quirks known_quirks(const DeviceState& state, gpu::Quirks forced) {
  const bool computes = state.limits.compute != 0;
  const bool has_precise = computes && state.limits.version >= 32;
  forced.rewritten_floats |= !has_precise;
  forced.unfused_fma |= !has_precise;
  forced.silent_resets = state.limits.drawing.reports_resets == 0;
  return known_quirks(computes ? gpu::Path::gl_compute : gpu::Path::gl_fragment, state.context.info(), forced);
}

class Device : public backend::Device {
 public:
  Device(std::unique_ptr<DeviceState> state, const gpu::Quirks& forced)
      : state_(std::move(state)), quirks_(known_quirks(*state_, forced)) {}

  backend::Properties capabilities() override {
    return with_findings(with_launch_limits(describe(state_->limits), most_fused()), quirks_);
  }
  bool runs_glsl() override { return true; }
  std::string identity() override { return state_->identity + ir::serialize(quirks_); }
  void wait(std::uint64_t ticket) override { state_->wait(ticket); }

  void read_texture(const polykern_texture& texture, backend::Buffer& into) override {
    egl::read_texture(state_->context, texture, bytes_of(into));
  }
  std::uint32_t write_texture(const polykern_texture& texture, backend::Buffer& from) override {
    return egl::write_texture(state_->context, texture, bytes_of(from));
  }

 protected:
  [[nodiscard]] virtual gpu::LaunchLimits most_fused() const = 0;

  std::unique_ptr<DeviceState> state_;
  gpu::Quirks quirks_;
};

class ComputeDevice final : public Device {
 public:
  ComputeDevice(std::unique_ptr<DeviceState> state, const gpu::Quirks& forced, const gpu::Scheduler& scheduler)
      : Device(std::move(state), forced), scheduler_(scheduler) {
    target_ = probed(compute_target(*state_, quirks_), build_, *this);
    quirks_ = target_.quirks;
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return std::make_unique<StorageBuffer>(*state_, element, count);
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return scheduler_.compile(kernel, target_, build_, *this);
  }

  void require_fusible(const ir::Program& stages) override { scheduler_.require_fusible(stages, target_); }
  std::unique_ptr<backend::Program> compile_fused(const ir::Program& stages) override {
    return scheduler_.compile_fused(stages, target_, build_);
  }

  bool runs_groups() override { return true; }
  bool changes_inputs() override { return true; }

 protected:
  [[nodiscard]] gpu::LaunchLimits most_fused() const override { return launch_limits(target_); }

 private:
  gpu::BuildPlan build_ = [this](gpu::ComputePlan plan) {
    return std::make_unique<ComputeProgram>(*state_, std::move(plan));
  };
  gpu::Scheduler scheduler_;
  gpu::ComputeTarget target_;
};

class FragmentDevice final : public Device {
 public:
  FragmentDevice(std::unique_ptr<DeviceState> state, const gpu::Quirks& forced)
      : Device(std::move(state), forced), canvas_(egl::Current(state_->context), state_->limits.drawing) {
    // ES 3.2 took the extension in.
    if (state_->limits.version < 32 && !state_->limits.drawing.extensions.contains("GL_EXT_color_buffer_float"))
      backend::decline("the driver has no float render targets (GL_EXT_color_buffer_float)");
    quirks_ = gpu::probe(*this, std::bind_front(&FragmentDevice::build, this), quirks_);
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    if (size_of(element) == 8) return allocate(ir::Element::u32, 2 * count);
    return std::make_unique<Texture>(*state_, canvas_, element, count);
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override { return build(kernel, quirks_); }

  void wait(std::uint64_t ticket) override {
    Device::wait(ticket);
    canvas_.confirm(egl::Current(state_->context));
  }

 protected:
  /// One draw buffer may be needed for the status. Further outputs would take another pass, which computes all again.
  [[nodiscard]] gpu::LaunchLimits most_fused() const override {
    const egl::Limits& drawing = state_->limits.drawing;
    return {.tensors = drawing.texture_units + 1,
            .outputs = std::max<std::uint64_t>(drawing.draw_buffers, 2) - 1,
            .scalars = 256};
  }

 private:
  std::unique_ptr<backend::Program> build(const ir::Kernel& kernel, const gpu::Quirks& quirks) {
    return std::make_unique<FragmentProgram>(*state_, canvas_, plan_fragments(kernel, state_->limits, quirks));
  }

  egl::Canvas canvas_;
};

}  // namespace
}  // namespace polykern::gl

namespace polykern::backend {

std::vector<DeviceInfo> list_devices() { return egl::list_devices(3, egl::Devices::all); }

std::vector<DeviceInfo> list_hardware() { return egl::list_devices(3, egl::Devices::hardware); }

std::unique_ptr<Device> open_device(std::uint32_t index, const Properties& options) {
  Properties limits = options;
  const gpu::Scheduler scheduler(limits);
  const egl::Sharing sharing = egl::take_sharing(limits);
  const gpu::Quirks forced = gpu::take_quirks(limits);
  auto state = std::make_unique<gl::DeviceState>(index, sharing, limits);
  if (state->limits.compute != 0) return std::make_unique<gl::ComputeDevice>(std::move(state), forced, scheduler);
  return std::make_unique<gl::FragmentDevice>(std::move(state), forced);
}

}  // namespace polykern::backend
