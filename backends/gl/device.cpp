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
gpu::Quirks known_quirks(const Driver& driver, gpu::Quirks forced) {
  const bool computes = driver.limits.compute != 0;
  const bool has_precise = computes && driver.limits.version >= 32;
  forced.rewritten_floats |= !has_precise;
  forced.unfused_fma |= !has_precise;
  forced.silent_resets |= driver.context.has_silent_resets();
  return known_quirks(computes ? gpu::Path::gl_compute : gpu::Path::gl_fragment, driver.context.info(), forced);
}

class Device : public backend::Device {
 public:
  Device(std::unique_ptr<Driver> driver, const gpu::Quirks& forced)
      : driver_(std::move(driver)), quirks_(known_quirks(*driver_, forced)) {}

  backend::Properties capabilities() override {
    return with_findings(with_launch_limits(describe(driver_->limits), most_fused()), quirks_);
  }
  bool runs_glsl() override { return true; }
  std::string identity() override { return driver_->identity + ir::serialize(quirks_); }
  void gather(bool on) noexcept override { driver_->queue.gather(on); }

  void read_texture(const polykern_texture& texture, backend::Buffer& into) override {
    egl::read_texture(driver_->context, texture, bytes_of(into));
  }
  std::uint32_t write_texture(const polykern_texture& texture, backend::Buffer& from) override {
    return egl::write_texture(driver_->context, texture, bytes_of(from));
  }

 protected:
  [[nodiscard]] virtual gpu::LaunchLimits most_fused() const = 0;

  std::unique_ptr<Driver> driver_;
  gpu::Quirks quirks_;
};

class ComputeDevice final : public Device {
 public:
  ComputeDevice(std::unique_ptr<Driver> driver, const gpu::Quirks& forced, const gpu::Scheduler& scheduler)
      : Device(std::move(driver), forced), scheduler_(scheduler) {
    target_ = probed(compute_target(*driver_, quirks_), build_, *this);
    quirks_ = target_.quirks;
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return std::make_unique<StorageBuffer>(*driver_, element, count);
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return scheduler_.compile(kernel, target_, build_, *this);
  }

  void require_fusible(const ir::Program& stages) override { scheduler_.require_fusible(stages, target_); }
  std::unique_ptr<backend::Program> compile_fused(const ir::Program& stages) override {
    return scheduler_.compile_fused(stages, target_, build_);
  }

  void wait(std::uint64_t ticket) override {
    driver_->queue.wait(ticket, [&](const egl::Current& gl) { driver_->confirm(gl); });
  }

  bool runs_groups() override { return true; }
  bool changes_inputs() override { return true; }
  bool has_timers() override {
    return egl::TimerQueries::work(egl::Current(driver_->context), driver_->limits.drawing);
  }

 protected:
  [[nodiscard]] gpu::LaunchLimits most_fused() const override { return launch_limits(target_); }

 private:
  gpu::BuildPlan build_ = [this](gpu::ComputePlan plan) {
    return std::make_unique<ComputeProgram>(*driver_, std::move(plan));
  };
  gpu::Scheduler scheduler_;
  gpu::ComputeTarget target_;
};

class FragmentDevice final : public Device {
 public:
  FragmentDevice(std::unique_ptr<Driver> driver, const gpu::Quirks& forced)
      : Device(std::move(driver), forced),
        canvas_(egl::Current(driver_->context), driver_->limits.drawing, quirks_.silent_resets) {
    // ES 3.2 took the extension in.
    if (driver_->limits.version < 32 && !driver_->limits.drawing.extensions.contains("GL_EXT_color_buffer_float"))
      backend::decline("the driver has no float render targets (GL_EXT_color_buffer_float)");
    quirks_ = gpu::probe(*this, std::bind_front(&FragmentDevice::build, this), quirks_);
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    if (size_of(element) == 8) return allocate(ir::Element::u32, 2 * count);
    return std::make_unique<Texture>(*driver_, canvas_, element, count);
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override { return build(kernel, quirks_); }

  void wait(std::uint64_t ticket) override {
    driver_->queue.wait(ticket, [&](const egl::Current& gl) { canvas_.confirm(gl); });
  }

 protected:
  /// One draw buffer may be needed for the status. Further outputs would take another pass, which computes all again.
  [[nodiscard]] gpu::LaunchLimits most_fused() const override {
    const egl::Limits& drawing = driver_->limits.drawing;
    return {.tensors = drawing.texture_units + 1,
            .outputs = std::max<std::uint64_t>(drawing.draw_buffers, 2) - 1,
            .scalars = 256};
  }

 private:
  std::unique_ptr<backend::Program> build(const ir::Kernel& kernel, const gpu::Quirks& quirks) {
    return std::make_unique<FragmentProgram>(*driver_, canvas_, plan_fragments(kernel, driver_->limits, quirks));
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
  auto driver = std::make_unique<gl::Driver>(index, sharing, limits);
  if (driver->limits.compute != 0) return std::make_unique<gl::ComputeDevice>(std::move(driver), forced, scheduler);
  return std::make_unique<gl::FragmentDevice>(std::move(driver), forced);
}

}  // namespace polykern::backend
