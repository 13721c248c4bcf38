// After the magic and the version come the kernel's fields in the order of `fields` below. Every number is LEB128,
// a list has its length first, and an operation goes by its name, so that the opcode table may be reordered.
#include "ir/bytes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <concepts>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "ir/verify.hpp"

namespace polykern::ir {
namespace {

constexpr std::string_view kMagic = "PKIR";

template <typename Object, typename Kind>
concept Is = std::same_as<std::remove_const_t<Object>, Kind>;

// One description of each record serves both writing and reading.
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
     it.relaxed, it.report_out_of_range, it.float_storage, it.dense_textures, it.body);
}

class Writer {
 public:
  void operator()(const auto&... values) { (write(values), ...); }

  std::vector<std::uint8_t> bytes{kMagic.begin(), kMagic.end()};

 private:
  void write(char character) { write(static_cast<unsigned char>(character)); }

  template <typename Object>
  void write(const Object& object) {
    if constexpr (std::is_same_v<Object, Op>) {
      write(info(object).name);
    } else if constexpr (std::is_scalar_v<Object>) {
      auto rest = static_cast<std::uint64_t>(object);
      for (; rest >= 0x80; rest >>= 7U) bytes.push_back(static_cast<std::uint8_t>(rest | 0x80U));
      bytes.push_back(static_cast<std::uint8_t>(rest));
    } else if constexpr (std::ranges::range<Object>) {
      write(object.size());
      for (const auto& entry : object) write(entry);
    } else {
      fields(*this, object);
    }
  }
};

class Reader {
 public:
  explicit Reader(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }
  [[nodiscard]] bool finished() const { return rest_.empty(); }

 private:
  std::uint64_t number(std::uint64_t most) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      if (rest_.empty()) throw InvalidKernel("the IR is cut short");
      const std::uint64_t byte = rest_.front();
      rest_ = rest_.subspan(1);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80 && value <= most) return value;
      if (byte < 0x80) break;
    }
    throw InvalidKernel("the IR holds a number that is out of range");
  }

  void read(Type& type) { type = static_cast<Type>(number(static_cast<unsigned>(Type::f64))); }
  void read(Element& element) { element = static_cast<Element>(number(static_cast<unsigned>(Element::f64))); }
  void read(FloatStorage& storage) {
    storage = static_cast<FloatStorage>(number(static_cast<unsigned>(FloatStorage::floats)));
  }
  void read(char& character) { character = static_cast<char>(number(UINT8_MAX)); }
  void read(std::int64_t& value) { value = static_cast<std::int64_t>(number(UINT64_MAX)); }

  void read(Op& op) {
    std::string name;
    read(name);
    const auto named = op_named(name);
    if (!named) throw InvalidKernel("the IR holds an operation that this version of polykern does not know");
    op = *named;
  }

  template <typename Object>
  void read(Object& object) {
    if constexpr (std::is_scalar_v<Object>) {
      object = static_cast<Object>(number(static_cast<std::uint64_t>(std::numeric_limits<Object>::max())));
    } else if constexpr (std::ranges::range<Object>) {
      // Each level of nesting is two lists. A list grows as it is read, so a false length costs nothing.
      if (++depth_ > 2 * kMaxNesting + 2) throw InvalidKernel("the IR is nested too deeply");
      for (std::uint64_t left = number(UINT64_MAX); left > 0; --left) {
        object.push_back({});
        read(object.back());
      }
      --depth_;
    } else {
      fields(*this, object);
    }
  }

  std::span<const std::uint8_t> rest_;
  std::size_t depth_ = 0;
};

}  // namespace

std::vector<std::uint8_t> to_bytes(const Kernel& kernel) {
  if (kernel.scheduled()) throw InvalidKernel("only a cell kernel can be saved");
  Writer writer;
  writer(kFormatVersion, kernel);
  return std::move(writer.bytes);
}

Kernel from_bytes(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < kMagic.size() || !std::ranges::equal(bytes.first(kMagic.size()), kMagic)) {
    throw InvalidKernel("these bytes are not polykern IR");
  }
  Reader reader(bytes.subspan(kMagic.size()));
  std::uint32_t version = 0;
  reader(version);
  if (version != kFormatVersion) {
    throw InvalidKernel(fmt::format("the IR has format version {}, and this build reads {}", version, kFormatVersion));
  }
  Kernel kernel;
  reader(kernel);
  if (!reader.finished()) throw InvalidKernel("bytes follow the end of the IR");
  verify(kernel);
  return kernel;
}

}  // namespace polykern::ir
