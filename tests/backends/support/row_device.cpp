#include "tests/backends/support/row_device.hpp"

#include <map>

namespace polykern::test {

std::string RowDevice::capability(const std::string& name) const {
  using Found = std::map<std::string, std::string>;
  Found found;
  const auto note = [](void* all, const polykern_option* one) {
    static_cast<Found*>(all)->emplace(one->name, one->value);
  };
  checked(table().capabilities, handle(), +note, &found);
  return found.at(name);
}

PluginDevice::Buffer RowDevice::filled(const std::vector<std::int32_t>& values) const {
  Buffer buffer = allocate(ir::Element::i32, values.size());
  write(buffer, values);
  return buffer;
}

void RowDevice::write(const Buffer& buffer, const std::vector<std::int32_t>& values) const {
  checked(table().upload, handle(), buffer.get(), values.data());
}

std::vector<std::int32_t> RowDevice::read(const Buffer& buffer, std::size_t count) const {
  std::vector<std::int32_t> values(count);
  checked(table().download, handle(), buffer.get(), values.data());
  return values;
}

polykern_ticket RowDevice::start(const Program& program, const Buffer& input, const Buffer& output,
                                 std::int32_t count) const {
  const std::int64_t length = count;
  const polykern_input source{input.get(), &length};
  polykern_buffer* const target = output.get();
  const polykern_launch launch{sizeof launch, {count, 1, 1}, &source, nullptr, &target};
  polykern_ticket ticket{};
  checked(table().launch, handle(), program.get(), &launch, &ticket);
  return ticket;
}

}  // namespace polykern::test
