// A whole backend, built from the installed headers. It hands the IR to the interpreter.
#include "backends/common/backend.hpp"

#include <algorithm>

#include "ir/interpret.hpp"

namespace polykern::backend {
namespace {

class HostBuffer final : public Buffer {
 public:
  explicit HostBuffer(std::size_t size) : bytes_(size) {}

  void upload(const void* data) override {
    std::copy_n(static_cast<const std::byte*>(data), bytes_.size(), bytes_.data());
  }
  void download(void* data) override { std::ranges::copy(bytes_, static_cast<std::byte*>(data)); }
  void* host_address() override { return bytes_.data(); }

 private:
  std::vector<std::byte> bytes_;
};

class Interpreted final : public Program {
 public:
  explicit Interpreted(ir::Kernel kernel) : kernel_(std::move(kernel)) {}

  polykern_ticket launch(const Launch& launch) override {
    ir::HostArguments arguments{.grid = launch.grid()};
    for (std::size_t index = 0; index < kernel_.inputs.size(); ++index) {
      const std::int64_t* shape = launch.shape(index);
      arguments.inputs.push_back(
          {launch.input(index).host_address(), {shape, shape + kernel_.inputs[index].shape.size()}});
    }
    for (std::size_t index = 0; index < kernel_.scalars.size(); ++index)
      arguments.scalars.push_back(launch.scalar(index));
    std::vector<void*> outputs(kernel_.outputs.size());
    for (std::size_t index = 0; index < outputs.size(); ++index) outputs[index] = launch.output(index).host_address();
    try {
      ir::interpret(kernel_, arguments, outputs);
    } catch (const ir::CellFailure& failure) {
      throw Error(POLYKERN_INVALID, failure.what());
    }
    return {};
  }

 private:
  ir::Kernel kernel_;
};

class HostDevice final : public Device {
 public:
  Properties capabilities() override { return {}; }
  std::unique_ptr<Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return std::make_unique<HostBuffer>(count * ir::size_of(element));
  }
  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override { return std::make_unique<Interpreted>(kernel); }
  bool changes_inputs() override { return true; }
  void wait(std::uint64_t /*ticket*/) override {}
};

}  // namespace

std::vector<DeviceInfo> list_devices() { return {{POLYKERN_SOFTWARE_GPU, "interpreter", "none"}}; }

std::unique_ptr<Device> open_device(std::uint32_t /*index*/, const Properties& options) {
  if (!options.empty()) throw Error(POLYKERN_INVALID, "unknown option " + options.front().first);
  return std::make_unique<HostDevice>();
}

}  // namespace polykern::backend
