// The gl backend's devices: one that runs compute shaders on buffers, and one that runs fragment shaders on textures.
#include "backends/egl/exchange.hpp"
#include "backends/gl/compute_program.hpp"
#include "backends/gl/fragment_program.hpp"
#include "backends/glsl/probe.hpp"
#include "backends/glsl/scheduler.hpp"
#include "backends/gpu/schedule/choose.hpp"

namespace polykern::gl {
namespace {

egl::TensorBytes bytes_of(backend::Buffer& buffer) {
  const auto* storage = dynamic_cast<const StorageBuffer*>(&buffer);
  return {buffer, storage != nullptr ? storage->name() : 0};
}

class Device : public backend::Device {
 public:
  explicit Device(std::unique_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  backend::Properties capabilities() override {
    backend::Properties properties = describe(gpu_->limits);
    for (auto& finding : describe(behaviour_)) properties.push_back(std::move(finding));
    return properties;
  }

  bool runs_glsl() override { return true; }
  std::string identity() override { return gpu_->identity; }
  void wait(std::uint64_t ticket) override { gpu_->wait(ticket); }

  void read_texture(const polykern_texture& texture, backend::Buffer& into) override {
    egl::read_texture(gpu_->context, texture, bytes_of(into));
  }
  std::uint32_t write_texture(const polykern_texture& texture, backend::Buffer& from) override {
    return egl::write_texture(gpu_->context, texture, bytes_of(from));
  }

 protected:
  std::unique_ptr<Gpu> gpu_;
  glsl::Behaviour behaviour_;
};

class ComputeDevice final : public Device {
 public:
  ComputeDevice(std::unique_ptr<Gpu> gpu, const glsl::Scheduler& scheduler)
      : Device(std::move(gpu)), scheduler_(scheduler) {
    const auto compile_plainly = [&](const ir::Kernel& kernel, const glsl::Behaviour& assumed) {
      const glsl::ComputeTarget target = compute_target(*gpu_, assumed);
      return build(plan_compute(kernel, plain_schedule(kernel, target.machine), target));
    };
    behaviour_ = glsl::probe(*this, compile_plainly, gpu_->identity,
                             gpu_->limits.version >= 32 ? glsl::Behaviour{} : kWithoutPrecise);
    target_ = compute_target(*gpu_, behaviour_);
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return std::make_unique<StorageBuffer>(*gpu_, element, count);
  }

  bool runs_groups() override { return true; }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return scheduler_.compile(
        kernel, target_, [this](glsl::ComputePlan plan) { return build(std::move(plan)); }, *this);
  }

  bool changes_inputs() override { return true; }

 private:
  std::unique_ptr<backend::Program> build(glsl::ComputePlan plan) {
    return std::make_unique<ComputeProgram>(*gpu_, std::move(plan));
  }

  glsl::Scheduler scheduler_;
  glsl::ComputeTarget target_;
};

class FragmentDevice final : public Device {
 public:
  explicit FragmentDevice(std::unique_ptr<Gpu> gpu)
      : Device(std::move(gpu)),
        canvas_(egl::Current(gpu_->context), gpu_->limits.drawing.tile_texels, gpu_->limits.drawing.submission_ms) {
    // ES 3.2 took the extension in.
    if (gpu_->limits.version < 32 && !gpu_->limits.drawing.extensions.contains("GL_EXT_color_buffer_float")) {
      throw backend::Error(POLYKERN_UNSUPPORTED, "the driver has no float render targets (GL_EXT_color_buffer_float)");
    }
    const auto compile_assuming = [&](const ir::Kernel& kernel, const glsl::Behaviour& assumed) {
      return build(kernel, assumed);
    };
    behaviour_ = glsl::probe(*this, compile_assuming, gpu_->identity, kWithoutPrecise);
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    if (size_of(element) == 8) return allocate(ir::Element::u32, 2 * count);
    return std::make_unique<Texture>(*gpu_, canvas_, element, count);
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override { return build(kernel, behaviour_); }

 private:
  std::unique_ptr<backend::Program> build(const ir::Kernel& kernel, const glsl::Behaviour& behaviour) {
    return std::make_unique<FragmentProgram>(*gpu_, canvas_, plan_fragments(kernel, gpu_->limits, behaviour));
  }

  egl::Canvas canvas_;
};

}  // namespace
}  // namespace polykern::gl

namespace polykern::backend {

std::vector<DeviceInfo> list_devices() { return egl::list_devices(3); }

std::vector<DeviceInfo> list_hardware() { return egl::list_hardware(3); }

std::unique_ptr<Device> open_device(std::uint32_t index, const Properties& options) {
  Properties limits = options;
  const glsl::Scheduler scheduler(limits);
  const egl::Sharing sharing = egl::take_sharing(limits);
  auto gpu = std::make_unique<gl::Gpu>(index, sharing, limits);
  if (gpu->limits.compute != 0) return std::make_unique<gl::ComputeDevice>(std::move(gpu), scheduler);
  return std::make_unique<gl::FragmentDevice>(std::move(gpu));
}

}  // namespace polykern::backend
