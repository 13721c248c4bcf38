#include "bindings/node/native/frame.hpp"

#include <array>
#include <cmath>
#include <stdexcept>

namespace polykern::node {
namespace {

constexpr std::size_t kFrameNumbers = 1 << 18;
/// An array that fits is copied faster than it is borrowed, and needs no code of its own compiled.
constexpr std::size_t kStageBytes = 64 << 10;

/// As in lib/frame.js.
enum class Kind : std::uint8_t { number, boolean, slot, array };

/// JavaScript's whole numbers are exact, so an index that is computed from them must be exact too.
Argument number_argument(double number) {
  const bool whole =
      std::trunc(number) == number && std::abs(number) <= 0x1p53 && (number != 0 || !std::signbit(number));
  return whole ? Argument(static_cast<std::int64_t>(number)) : Argument(number);
}

template <typename T>
Tensor borrow_as(const Device& device, std::span<std::byte> memory, const Shape& shape) {
  return device.borrow(std::span(reinterpret_cast<T*>(memory.data()), memory.size() / sizeof(T)), shape);
}

/// In the order of `DType`.
constexpr std::array kBorrow{borrow_as<std::uint8_t>, borrow_as<std::int8_t>,  borrow_as<std::uint16_t>,
                             borrow_as<std::int16_t>, borrow_as<std::int32_t>, borrow_as<std::uint32_t>,
                             borrow_as<float>,        borrow_as<double>,       borrow_as<std::int64_t>,
                             borrow_as<std::uint64_t>};

}  // namespace

std::span<std::byte> memory_of(const Napi::Value& typed_array) {
  void* data = nullptr;
  // The wrapper's way to the memory refuses a SharedArrayBuffer.
  if (napi_get_typedarray_info(typed_array.Env(), typed_array, nullptr, nullptr, &data, nullptr, nullptr) != napi_ok)
    throw Napi::Error::New(typed_array.Env());
  return {static_cast<std::byte*>(data), typed_array.As<Napi::TypedArray>().ByteLength()};
}

Loan::Loan(const Device& device, std::span<std::byte> memory, DType dtype, const Shape& shape)
    : tensor(kBorrow.at(static_cast<std::size_t>(dtype))(device, memory, shape)) {}

Loan::~Loan() {
  if (tensor.has_value()) tensor.release();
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

Arguments Frame::read_arguments(const Slots& slots, const Device& device, const Napi::Value& lent) {
  Arguments arguments;
  const std::uint32_t count = read_index();
  arguments.values.reserve(count);
  while (arguments.values.size() < count) {
    switch (static_cast<Kind>(read_index())) {
      case Kind::number: arguments.values.push_back(number_argument(next())); break;
      case Kind::boolean: arguments.values.emplace_back(next() != 0); break;
      case Kind::slot: arguments.values.emplace_back(slots.get<Tensor>(read_index())); break;
      default: arguments.values.emplace_back(read_array(device, lent, arguments.loans));
    }
  }
  return arguments;
}

Tensor Frame::read_array(const Device& device, const Napi::Value& lent, std::vector<Loan>& loans) {
  const bool staged = next() != 0;
  const std::uint32_t place = read_index();
  const auto dtype = static_cast<DType>(read_index());
  const bool is_image = next() != 0;
  std::array<std::int64_t, Shape::kMaxRank> sizes{};
  const std::uint32_t rank = read_index();
  for (std::uint32_t axis = 0; axis < rank; ++axis) sizes.at(axis) = static_cast<std::int64_t>(next());
  const Shape shape(std::span<const std::int64_t>(sizes.data(), rank));

  std::span<std::byte> memory = staged ? stage_.subspan(place) : memory_of(lent.As<Napi::Array>().Get(place));
  const std::size_t bytes = shape.count() * size_of(dtype);
  if (memory.size() < bytes) throw std::invalid_argument("an array was detached or shrunk while a call was reading it");
  memory = memory.first(bytes);
  if (is_image) return device.image({reinterpret_cast<const std::uint8_t*>(memory.data()), bytes}, shape);
  return staged ? device.tensor(memory, dtype, shape) : loans.emplace_back(device, memory, dtype, shape).tensor;
}

void Frame::write_layout(DType dtype, const Shape& shape, bool is_image) {
  next() = static_cast<double>(dtype == DType::boolean ? DType::u8 : dtype);
  next() = is_image ? 1 : 0;
  next() = static_cast<double>(shape.rank());
  for (const std::int64_t size : shape) next() = static_cast<double>(size);
}

}  // namespace polykern::node
