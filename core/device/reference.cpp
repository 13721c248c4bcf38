#include "core/device/reference.hpp"

#include <fmt/format.h>

#include <new>

#include "host/bulk_memory.hpp"
#include "ir/features.hpp"

namespace polykern::core {
namespace {

struct HostMemory {
  std::byte* bytes = nullptr;
  std::size_t size = 0;
  std::unique_ptr<std::byte[]> own{};  // NOLINT(modernize-avoid-c-arrays): a vector would write every page twice.
};

HostMemory& unwrap(polykern_buffer* buffer) { return *reinterpret_cast<HostMemory*>(buffer); }

class InterpretedProgram final : public DeviceProgram {
 public:
  explicit InterpretedProgram(const ir::Kernel& kernel) : kernel_(kernel) {
    may_fail = kernel.report_out_of_range || ir::features_of(kernel).may_fail;
  }

  [[nodiscard]] polykern_ticket launch(const polykern_launch& launch, DeviceTimer* /*timer*/) const override {
    std::vector<void*> outputs;
    for (polykern_buffer* output : std::span(launch.outputs, kernel_.outputs.size())) {
      outputs.push_back(unwrap(output).bytes);
    }
    ir::interpret(kernel_, host_arguments(kernel_, launch), outputs);
    return {};
  }

 private:
  const ir::Kernel& kernel_;
};

class ReferenceDevice final : public RawDevice {
 public:
  Capabilities capabilities() override {
    return {{"threads", "1"},
            {"64-bit numbers", "yes"},
            {"launch_tensors", "64"},
            {"launch_outputs", "16"},
            {"launch_scalars", "256"}};
  }

  polykern_buffer* allocate(DType dtype, std::size_t count) override {
    auto memory = std::make_unique<HostMemory>();
    memory->size = count * size_of(dtype);
    memory->own.reset(new (std::nothrow) std::byte[memory->size]);
    memory->bytes = memory->own.get();
    if (!memory->own) {
      throw BackendError(POLYKERN_OUT_OF_MEMORY, fmt::format("out of host memory for {} bytes", memory->size));
    }
    host::prefer_huge_pages(memory->bytes, memory->size);
    return reinterpret_cast<polykern_buffer*>(memory.release());
  }

  polykern_buffer* borrow(DType dtype, std::size_t count, void* memory) override {
    return reinterpret_cast<polykern_buffer*>(new HostMemory{static_cast<std::byte*>(memory), count * size_of(dtype)});
  }

  void free(polykern_buffer* buffer) noexcept override { delete &unwrap(buffer); }
  void* host_address(polykern_buffer* buffer) noexcept override { return unwrap(buffer).bytes; }

  void upload(polykern_buffer* buffer, const void* data) override {
    host::copy_memory(unwrap(buffer).bytes, data, unwrap(buffer).size);
  }

  void download(polykern_buffer* buffer, void* data) override {
    host::copy_memory(data, unwrap(buffer).bytes, unwrap(buffer).size);
  }

  std::unique_ptr<DeviceProgram> compile(KernelCode& code) override {
    if (!code.written().native_source.empty())
      throw BackendError(POLYKERN_UNSUPPORTED, "it cannot run a native function, which is GLSL");
    return std::make_unique<InterpretedProgram>(code.written());
  }

  // A launch finishes in the call.
  void wait(std::uint64_t /*ticket*/) override {}
};

}  // namespace

std::unique_ptr<RawDevice> make_reference_device() { return std::make_unique<ReferenceDevice>(); }

ir::HostArguments host_arguments(const ir::Kernel& kernel, const polykern_launch& launch) {
  ir::HostArguments arguments{.grid = std::to_array(launch.grid),
                              .scalars = {launch.scalars, launch.scalars + kernel.scalars.size()}};
  for (std::size_t index = 0; index < kernel.inputs.size(); ++index) {
    const polykern_input& input = launch.inputs[index];
    arguments.inputs.push_back(
        {unwrap(input.buffer).bytes, {input.shape, input.shape + kernel.inputs[index].shape.size()}});
  }
  return arguments;
}

}  // namespace polykern::core
