#include "tests/backends/support/plugin_device.hpp"

#include <dlfcn.h>

#include "ir/bytes.hpp"

namespace polykern::test {
namespace {

const polykern_plugin_table* load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "polykern_plugin") : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<decltype(&polykern_plugin)>(entry)();
}

}  // namespace

std::vector<Array> blank_outputs(const ir::Kernel& kernel, const Call& call) {
  std::vector<Array> outputs;
  for (const ir::Output& output : kernel.outputs) {
    Array array{output.element, {call.grid[2], call.grid[1], call.grid[0], output.components()}};
    std::size_t size = ir::size_of(output.element);
    for (const std::int64_t axis : array.shape) size *= static_cast<std::size_t>(axis);
    array.bytes.assign(size, std::byte{0x5A});
    outputs.push_back(std::move(array));
  }
  return outputs;
}

PluginDevice::PluginDevice(const std::string& path, const std::vector<polykern_option>& options, std::uint32_t index)
    : table_(load(path)) {
  polykern_device* device = nullptr;
  checked(table_->open, index, options.data(), options.size(), &device);
  device_.reset(device, table_->close);
}

PluginDevice::Program PluginDevice::compile(const ir::Kernel& kernel) const {
  const std::vector<std::uint8_t> bytes = ir::to_bytes(kernel);
  polykern_program* program = nullptr;
  checked(table_->compile, handle(), bytes.data(), bytes.size(), &program);
  return {program, [this](polykern_program* done) { table_->release(handle(), done); }};
}

PluginDevice::Buffer PluginDevice::allocate(ir::Element element, std::uint64_t count) const {
  polykern_buffer* buffer = nullptr;
  checked(table_->allocate, handle(), static_cast<polykern_element>(element), count, &buffer);
  return {buffer, [this](polykern_buffer* done) { table_->free(handle(), done); }};
}

PluginDevice::Buffer PluginDevice::upload(const Array& array) const {
  Buffer buffer = allocate(array.element, array.count());
  checked(table_->upload, handle(), buffer.get(), array.bytes.data());
  return buffer;
}

void PluginDevice::launch(const Program& program, const polykern_launch& launch) const {
  polykern_ticket ticket{};
  checked(table_->launch, handle(), program.get(), &launch, &ticket);
  checked(table_->wait, handle(), ticket.id);
}

std::vector<Array> PluginDevice::run(const Program& program, const ir::Kernel& kernel, const Call& call) const {
  std::vector<Array> results = blank_outputs(kernel, call);
  std::vector<Buffer> buffers;
  const auto keep = [&](const Array& array) { return buffers.emplace_back(upload(array)).get(); };
  std::vector<polykern_input> inputs(call.inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    inputs[index] = {keep(call.inputs[index]), call.inputs[index].shape.data()};
  }
  std::vector<polykern_buffer*> outputs(results.size());
  for (std::size_t index = 0; index < outputs.size(); ++index) outputs[index] = keep(results[index]);

  launch(program, {.size = sizeof(polykern_launch),
                   .grid = {call.grid[0], call.grid[1], call.grid[2]},
                   .inputs = inputs.data(),
                   .scalars = call.scalars.data(),
                   .outputs = outputs.data()});
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    checked(table_->download, handle(), outputs[index], results[index].bytes.data());
  }
  return results;
}

}  // namespace polykern::test
