#include "tests/backends/support/row_device.hpp"

#include <map>
#include <numeric>

#include "ir/builder.hpp"
#include "tests/backends/support/suite.hpp"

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

Row counting(std::int32_t first, std::size_t count) {
  Row row(count);
  std::iota(row.begin(), row.end(), first);
  return row;
}

ir::Kernel add_one() {
  ir::Builder b(with_any_shape(outline_for({.inputs = {Array::mixed(ir::Element::i32, {1})}}, {{ir::Element::i32}})));
  b.emit(0, 0, b.apply(ir::Op::add, {b.read(0, {b.cell(0)}), b.i32(1)}));
  return std::move(b).finish();
}

Row RowDevice::chain(const Program& program, const Row& first, int steps) const {
  Buffer current = filled(first);
  for (int step = 0; step < steps; ++step) {
    const Buffer next = allocate(ir::Element::i32, first.size());
    start(program, current, next, static_cast<std::int32_t>(first.size()));
    current = next;
  }
  return read(current, first.size());
}

}  // namespace polykern::test
