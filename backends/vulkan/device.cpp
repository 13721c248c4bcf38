// The vulkan backend's device: its parts, put together.
#include <fmt/ranges.h>

#include "backends/common/backend.hpp"
#include "backends/gpu/quirks/probe.hpp"
#include "backends/gpu/runtime/scheduler.hpp"
#include "backends/vulkan/buffer.hpp"
#include "backends/vulkan/program.hpp"
#include "backends/vulkan/target.hpp"
#include "ir/serial.hpp"

namespace polykern::vulkan {
namespace {

class Device final : public backend::Device {
 public:
  Device(std::uint32_t index, backend::Properties options)
      : scheduler_(options), context_(index, options), queue_(context_) {
    const backend::DeviceInfo info = backend::list_devices()[index];
    identity_ = fmt::format("{} {} {}", info.name, info.driver, options);
    target_ = probed(target_of(context_.limits), build_, *this);
  }

  backend::Properties capabilities() override { return with_findings(describe(context_.limits), target_.behavior); }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return translating([&] { return std::make_unique<Buffer>(queue_, context_.limits, element, count); });
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return scheduler_.compile(kernel, target_, build_, *this);
  }

  bool runs_glsl() override { return true; }
  bool changes_inputs() override { return true; }
  bool runs_groups() override { return true; }

  void gather(bool on) noexcept override { queue_.gather(on); }
  std::string identity() override { return identity_; }

  std::unique_ptr<backend::Program> load(const ir::Kernel& /*kernel*/, std::string_view saved) override {
    ProgramCode code;
    ir::deserialize(saved, code);
    return build(std::move(code));
  }

  void wait(std::uint64_t ticket) override {
    translating([&] { queue_.wait(ticket); });
    outcomes_.check(ticket);
  }

 private:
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
  return vulkan::translating([&] { return std::make_unique<vulkan::Device>(index, options); });
}
