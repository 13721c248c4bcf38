// The bytes are a magic, one byte for the version, and the kernel as ir/serial.hpp writes records.
#include "ir/bytes.hpp"

#include <fmt/format.h>

#include <string_view>

#include "ir/atomics.hpp"
#include "ir/serial.hpp"
#include "ir/verify.hpp"

namespace polykern::ir {
namespace {

constexpr std::string_view kMagic = "PKIR";
constexpr std::string_view kScheduledMagic = "PKGR";
/// It is raised only for a change that an added field cannot express.
constexpr char kVersion = 1;

/// A kernel, and what it has besides if it is scheduled.
template <typename AnyKernel>
struct StoredKernel {
  AnyKernel& kernel;
  bool scheduled;
};

template <typename AnyKernel>
void fields(auto& io, const StoredKernel<AnyKernel>& it) {
  io(it.kernel);
  if (!it.scheduled) return;
  io(it.kernel.group.invocations, it.kernel.group.tile);
  for (auto& slot : it.kernel.slots) io(slot.shared);
}

}  // namespace

// These are found by their records' namespace, so they cannot be in the unnamed one.
// NOLINTBEGIN(misc-use-internal-linkage)
void fields(auto& io, Is<Value> auto& it) { io(it.id, it.type); }
void fields(auto& io, Is<Position> auto& it) { io(it.source, it.line, it.column); }
void fields(auto& io, Is<Input> auto& it) { io(it.element, it.shape); }
void fields(auto& io, Is<Output> auto& it) { io(it.element, it.cell_shape); }
void fields(auto& io, Is<Slot> auto& it) { io(it.type, it.length, it.table); }
void fields(auto& io, Is<Instruction> auto& it) {
  io(it.op, it.result, it.operands, it.target, it.immediate, it.position, it.regions);
}
void fields(auto& io, Is<Kernel> auto& it) {
  io(it.grid, it.inputs, it.scalars, it.outputs, it.slots, it.value_count, it.label_count, it.relaxed,
     it.report_out_of_range, it.float_storage, it.dense_textures, it.native_source, it.body);
}
// NOLINTEND(misc-use-internal-linkage)

namespace {

Kernel read_kernel(std::string_view bytes, Form form) {
  const std::string_view magic = form == Form::scheduled ? kScheduledMagic : kMagic;
  if (!bytes.starts_with(magic) || bytes.size() == magic.size()) throw InvalidKernel("these bytes are not polykern IR");
  if (const int version = static_cast<std::uint8_t>(bytes[magic.size()]); version == 0 || version > kVersion) {
    throw InvalidKernel(fmt::format("the IR has version {}, and this polykern reads up to {:d}", version, kVersion));
  }
  Kernel kernel;
  StoredKernel<Kernel> stored{kernel, form == Form::scheduled};
  deserialize(bytes.substr(magic.size() + 1), stored);
  verify(kernel, form);
  if (reads_changed_input(kernel)) throw InvalidKernel("invalid IR: an input is both read and changed");
  return kernel;
}

}  // namespace

std::vector<std::uint8_t> to_bytes(const Kernel& kernel) {
  const std::string bytes = std::string(kernel.scheduled() ? kScheduledMagic : kMagic) + kVersion +
                            serialize(StoredKernel<const Kernel>{kernel, kernel.scheduled()});
  return {bytes.begin(), bytes.end()};
}

Kernel from_bytes(std::span<const std::uint8_t> bytes) { return read_kernel(as_text(bytes), Form::general); }

Kernel from_plugin_bytes(std::span<const std::uint8_t> bytes) {
  return read_kernel(as_text(bytes), as_text(bytes).starts_with(kScheduledMagic) ? Form::scheduled : Form::structured);
}

}  // namespace polykern::ir
