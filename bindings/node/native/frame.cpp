#include "bindings/node/native/frame.hpp"

#include <array>
#include <stdexcept>

namespace polykern::node {
namespace {

constexpr std::size_t kFrameNumbers = 1 << 18;
/// An array that fits is copied faster than it is borrowed, and needs no code of its own compiled.
constexpr std::size_t kStageBytes = 64 << 10;

/// As in lib/frame.js.
enum class Kind : std::uint8_t { number, boolean, slot, array };

}  // namespace

std::span<std::byte> memory_of(const Napi::Value& typed_array) {
  void* data = nullptr;
  // The wrapper's way to the memory refuses a SharedArrayBuffer.
  if (napi_get_typedarray_info(typed_array.Env(), typed_array, nullptr, nullptr, &data, nullptr, nullptr) != napi_ok)
    throw Napi::Error::New(typed_array.Env());
  return {static_cast<std::byte*>(data), typed_array.As<Napi::TypedArray>().ByteLength()};
}

Frame::Frame(Napi::Env env)
    : numbers_array_(Napi::Persistent(Napi::Float64Array::New(env, kFrameNumbers))),
      stage_array_(Napi::Persistent(Napi::Uint8Array::New(env, kStageBytes))),
      numbers_(numbers_array_.Value().Data(), kFrameNumbers),
      stage_(memory_of(stage_array_.Value())) {}

void Frame::share(Napi::Object exports) const {
  exports["numbers"] = numbers_array_.Value();
  exports["stage"] = stage_array_.Value().ArrayBuffer();
}

void Frame::refuse_length() { throw std::length_error("the call has too many arguments and results"); }

std::span<const double> Frame::read_list() { return take(read_index()); }

std::span<const Operand> Frame::read_operands(Slots& slots, const Napi::Value& lent) {
  operands_.resize(read_index());
  for (Operand& operand : operands_) {
    switch (static_cast<Kind>(read_index())) {
      case Kind::number: operand = next(); break;
      case Kind::boolean: operand = next() != 0; break;
      case Kind::slot: operand = &slots.get<HeldTensor>(read_index()); break;
      default: operand = read_array(lent);
    }
  }
  return operands_;
}

JsArray Frame::read_array(const Napi::Value& lent) {
  const bool is_lent = next() == 0;
  const std::uint32_t place = read_index();
  const auto dtype = static_cast<DType>(read_index());
  const bool is_image = next() != 0;
  std::array<std::int64_t, Shape::kMaxRank> sizes{};
  const std::uint32_t rank = read_index();
  for (std::uint32_t axis = 0; axis < rank; ++axis) sizes.at(axis) = static_cast<std::int64_t>(next());
  const Shape shape(std::span<const std::int64_t>(sizes.data(), rank));

  const std::span<std::byte> memory = is_lent ? memory_of(lent.As<Napi::Array>().Get(place)) : stage_.subspan(place);
  const std::size_t bytes = shape.count() * size_of(dtype);
  if (memory.size() < bytes) throw std::invalid_argument("an array was detached or shrunk while a call was reading it");
  return {{shape, dtype, is_image}, memory.first(bytes), is_lent};
}

void Frame::write_layout(const Layout& layout) {
  next() = static_cast<double>(layout.dtype == DType::boolean ? DType::u8 : layout.dtype);
  next() = layout.is_image ? 1 : 0;
  next() = static_cast<double>(layout.shape.rank());
  for (const std::int64_t size : layout.shape) next() = static_cast<double>(size);
}

}  // namespace polykern::node
