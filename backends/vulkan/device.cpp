// The vulkan backend's device: its parts, put together.
#include <fmt/ranges.h>

#include "backends/common/backend.hpp"
#include "backends/common/glsl/probe.hpp"
#include "backends/vulkan/buffer.hpp"
#include "backends/vulkan/program.hpp"

namespace polykern::vulkan {
namespace {

class Device final : public backend::Device {
 public:
  Device(std::uint32_t index, const backend::Properties& options) : context_(index, options), queue_(context_) {
    const backend::DeviceInfo info = backend::list_devices()[index];
    behaviour_ = glsl::probe(
        *this, [&](const ir::Kernel& kernel, const glsl::Behaviour& assumed) { return compile_as(kernel, assumed); },
        fmt::format("{} {} {}", info.name, info.driver, options));
  }

  backend::Properties capabilities() override {
    backend::Properties properties = describe(context_.limits);
    for (auto& finding : describe(behaviour_)) properties.push_back(std::move(finding));
    return properties;
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return translating([&] { return std::make_unique<Buffer>(queue_, context_.limits, element, count); });
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return compile_as(kernel, behaviour_);
  }

  void wait(std::uint64_t ticket) override {
    translating([&] { queue_.wait(ticket); });
    outcomes_.check(ticket);
  }

 private:
  std::unique_ptr<backend::Program> compile_as(const ir::Kernel& kernel, const glsl::Behaviour& behaviour) {
    return translating([&] {
      return std::make_unique<Program>(context_, queue_, outcomes_, make_plan(kernel, context_.limits, behaviour));
    });
  }

  Context context_;
  Queue queue_;
  Outcomes outcomes_;
  glsl::Behaviour behaviour_;
};

}  // namespace
}  // namespace polykern::vulkan

std::unique_ptr<polykern::backend::Device> polykern::backend::open_device(std::uint32_t index,
                                                                          const Properties& options) {
  return vulkan::translating([&] { return std::make_unique<vulkan::Device>(index, options); });
}
