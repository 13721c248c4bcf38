// After the magic and the version come the kernel's fields, in the order of `fields` below.
#include "ir/bytes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "ir/serial.hpp"
#include "ir/verify.hpp"

namespace polykern::ir {
namespace {

constexpr std::string_view kMagic = "PKIR";
constexpr std::string_view kScheduledMagic = "PKGR";

}  // namespace

// These are found by their records' namespace, so they cannot be in the unnamed one.
// NOLINTBEGIN(misc-use-internal-linkage)
void fields(auto& io, Is<Bounds> auto& it) { io(it.low, it.high); }
void fields(auto& io, Is<Value> auto& it) { io(it.id, it.type); }
void fields(auto& io, Is<Position> auto& it) { io(it.source, it.line, it.column); }
void fields(auto& io, Is<Input> auto& it) { io(it.element, it.shape); }
void fields(auto& io, Is<Scalar> auto& it) { io(it.type, it.bounds); }
void fields(auto& io, Is<Output> auto& it) { io(it.element, it.cell_shape); }
void fields(auto& io, Is<Slot> auto& it) { io(it.type, it.length, it.table); }
void fields(auto& io, Is<Instruction> auto& it) {
  io(it.op, it.result, it.operands, it.target, it.immediate, it.position, it.regions);
}
void fields(auto& io, Is<Kernel> auto& it) {
  io(it.grid[0], it.grid[1], it.grid[2], it.inputs, it.scalars, it.outputs, it.slots, it.value_count, it.label_count,
     it.relaxed, it.report_out_of_range, it.float_storage, it.dense_textures, it.native_source, it.body);
}
// NOLINTEND(misc-use-internal-linkage)

namespace {

/// What a scheduled kernel has besides.
void schedule_fields(auto& io, Is<Kernel> auto& it) {
  io(it.group.invocations, it.group.tile[0], it.group.tile[1], it.group.tile[2]);
  for (auto& slot : it.slots) io(slot.shared);
}

bool begins_with(std::span<const std::uint8_t> bytes, std::string_view magic) {
  return bytes.size() >= magic.size() && std::ranges::equal(bytes.first(magic.size()), magic);
}

Kernel read_kernel(std::span<const std::uint8_t> bytes, Form form) {
  const std::string_view magic = form == Form::scheduled ? kScheduledMagic : kMagic;
  if (!begins_with(bytes, magic)) throw InvalidKernel("these bytes are not polykern IR");
  Reader reader(bytes.subspan(magic.size()));
  std::uint32_t version = 0;
  reader(version);
  if (version != kFormatVersion) {
    throw InvalidKernel(fmt::format("the IR has format version {}, and this build reads {}", version, kFormatVersion));
  }
  Kernel kernel;
  reader(kernel);
  if (form == Form::scheduled) schedule_fields(reader, kernel);
  if (!reader.finished()) throw InvalidKernel("bytes follow the end of the IR");
  verify(kernel, form);
  return kernel;
}

}  // namespace

std::vector<std::uint8_t> to_bytes(const Kernel& kernel) {
  const std::string_view magic = kernel.scheduled() ? kScheduledMagic : kMagic;
  Writer writer{{magic.begin(), magic.end()}};
  writer(kFormatVersion, kernel);
  if (kernel.scheduled()) schedule_fields(writer, kernel);
  return std::move(writer.bytes);
}

Kernel from_bytes(std::span<const std::uint8_t> bytes) { return read_kernel(bytes, Form::general); }

Kernel from_plugin_bytes(std::span<const std::uint8_t> bytes) {
  return read_kernel(bytes, begins_with(bytes, kScheduledMagic) ? Form::scheduled : Form::structured);
}

}  // namespace polykern::ir
