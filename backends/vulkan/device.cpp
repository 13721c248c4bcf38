// The vulkan backend's device: its parts, put together.
#include <fmt/ranges.h>

#include "backends/common/backend.hpp"
#include "backends/glsl/probe.hpp"
#include "backends/glsl/scheduler.hpp"
#include "backends/gpu/schedule/choose.hpp"
#include "backends/vulkan/buffer.hpp"
#include "backends/vulkan/plan.hpp"
#include "backends/vulkan/program.hpp"

namespace polykern::vulkan {
namespace {

class Device final : public backend::Device {
 public:
  Device(std::uint32_t index, backend::Properties options)
      : scheduler_(options), context_(index, options), queue_(context_) {
    const backend::DeviceInfo info = backend::list_devices()[index];
    identity_ = fmt::format("{} {} {}", info.name, info.driver, options);
    const auto compile_plainly = [&](const ir::Kernel& kernel, const glsl::Behaviour& assumed) {
      const glsl::ComputeTarget target = target_of(context_.limits, assumed);
      return build(plan_compute(kernel, plain_schedule(kernel, target.machine), target));
    };
    target_ = target_of(context_.limits, glsl::probe(*this, compile_plainly, identity_));
  }

  backend::Properties capabilities() override {
    backend::Properties properties = describe(context_.limits);
    for (auto& finding : describe(target_.behaviour)) properties.push_back(std::move(finding));
    return properties;
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return translating([&] { return std::make_unique<Buffer>(queue_, context_.limits, element, count); });
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return scheduler_.compile(
        kernel, target_, [this](glsl::ComputePlan plan) { return build(std::move(plan)); }, *this);
  }

  bool runs_glsl() override { return true; }
  bool changes_inputs() override { return true; }
  bool runs_groups() override { return true; }

  void gather(bool on) noexcept override { queue_.gather(on); }
  std::string identity() override { return identity_; }

  std::unique_ptr<backend::Program> load(const ir::Kernel& /*kernel*/, std::string_view saved) override {
    std::vector<std::string> binaries;
    glsl::ComputePlan plan = glsl::restore(saved, binaries);
    return build(std::move(plan), std::move(binaries));
  }

  void wait(std::uint64_t ticket) override {
    translating([&] { queue_.wait(ticket); });
    outcomes_.check(ticket);
  }

 private:
  std::unique_ptr<backend::Program> build(glsl::ComputePlan plan, std::vector<std::string> binaries = {}) {
    require_room(plan, context_.limits);
    return translating(
        [&] { return std::make_unique<Program>(context_, queue_, outcomes_, std::move(plan), std::move(binaries)); });
  }

  glsl::Scheduler scheduler_;
  Context context_;
  Queue queue_;
  Outcomes outcomes_;
  std::string identity_;
  glsl::ComputeTarget target_;
};

}  // namespace
}  // namespace polykern::vulkan

std::unique_ptr<polykern::backend::Device> polykern::backend::open_device(std::uint32_t index,
                                                                          const Properties& options) {
  return vulkan::translating([&] { return std::make_unique<vulkan::Device>(index, options); });
}
