#include "core/io/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <vector>

#include "core/io/errors.hpp"

namespace polykern::formats {
namespace {

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

/// An array as the file holds it.
struct NpyArray {
  std::string_view type{};  ///< "f4", "i8" and so on.
  bool swapped = false;
  bool column_major = false;
  Shape shape{};
  std::string_view data{};
};

/// Removes the first bytes, and gives them.
std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) refuse("the file ends inside its header");
  const std::string_view first = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return first;
}

[[noreturn]] void refuse_header(std::string_view key) { refuse("the header has no valid '{}'", key); }

/// The rest of the header, a Python dictionary, from where a key's value starts.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = header.find_first_not_of(": ", colon);
  if (start == std::string_view::npos) refuse_header(key);
  return header.substr(start);
}

Shape parse_shape(std::string_view text) {
  if (!text.starts_with('(')) refuse_header("shape");
  std::vector<std::int64_t> sizes;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data() + 1;;) {
    // Python 2 wrote an L after each size.
    at = std::find_if(at, end, [](char letter) { return letter != ',' && letter != ' ' && letter != 'L'; });
    if (at != end && *at == ')') return Shape(sizes);
    const auto [next, error] = std::from_chars(at, end, sizes.emplace_back());
    if (error != std::errc()) refuse_header("shape");
    at = next;
  }
}

NpyArray parse(std::string_view bytes) {
  if (!bytes.starts_with(kNpyMagic)) refuse("it is not a NumPy .npy file");
  const int version = static_cast<unsigned char>(take(bytes, kNpyMagic.size() + 2)[kNpyMagic.size()]);
  if (version < 1 || version > 3) refuse("version {} of .npy is not supported", version);
  std::size_t length = 0;
  for (int shift = 0; const char byte : take(bytes, version == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  const std::string_view header = take(bytes, length);

  const std::string_view descr = value_of(header, "descr");
  if (descr.starts_with('[')) refuse("an array with named fields is not supported; save one field");
  const std::size_t close = descr.find(descr.front(), 2);
  if (close == std::string_view::npos) refuse_header("descr");
  const std::string_view order = value_of(header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) refuse_header("fortran_order");
  return {.type = descr.substr(2, close - 2),
          .swapped = (descr[1] == '<' || descr[1] == '>') && descr[1] != kNativeOrder,
          .column_major = order.starts_with("True"),
          .shape = parse_shape(value_of(header, "shape")),
          .data = bytes};
}

/// Where a column-major file keeps the element with this row-major index.
std::size_t column_major_place(const Shape& shape, std::size_t index) {
  std::size_t place = 0;
  for (std::size_t axis = shape.rank(); axis-- > 0;) {
    const auto size = static_cast<std::size_t>(shape[axis]);
    place = place * size + index % size;
    index /= size;
  }
  return place;
}

/// NumPy's name for the type, less the byte order.
std::string type_code(DType dtype) { return fmt::format("{}{}", to_string(dtype).front(), size_of(dtype)); }

/// The type that the elements' bits are read as.
DType bits_of(const NpyArray& stored) {
  if (stored.type == "b1") return DType::u8;
  if (stored.type == "f2") return DType::u16;
  if (const auto dtype = find_dtype([&](auto, DType type) { return type_code(type) == stored.type; })) return *dtype;
  refuse("the NumPy type '{:.20}' is not supported; save booleans, integers, or floats of up to 64 bits", stored.type);
}

/// In row-major order and the host's byte order.
Tensor elements(const NpyArray& stored, const Device& device) {
  const DType dtype = bits_of(stored);
  const std::size_t size = size_of(dtype);
  const std::size_t count = stored.shape.count();
  if (count > stored.data.size() / size) {
    refuse("the file is cut short: the shape {} has {} elements, and it holds {}", to_string(stored.shape), count,
           stored.data.size() / size);
  }
  const std::span bytes = std::as_bytes(std::span(stored.data)).first(count * size);
  if (!stored.column_major && !stored.swapped) return device.tensor(bytes, dtype, stored.shape);
  std::vector<std::byte> ordered(bytes.size());
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t place = stored.column_major ? column_major_place(stored.shape, index) : index;
    const std::span element = std::span(ordered).subspan(index * size, size);
    std::ranges::copy(bytes.subspan(place * size, size), element.begin());
    if (stored.swapped) std::ranges::reverse(element);
  }
  return device.tensor(ordered, dtype, stored.shape);
}

float from_float16(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// Nothing unless float16 holds the number exactly.
std::optional<std::uint16_t> to_float16(float number) {
  if (std::isnan(number)) return 0x7E00;
  // Up to infinity, the magnitudes ascend with their bits.
  std::uint16_t bits = 0;
  for (unsigned step = 0x4000; step > 0; step /= 2) {
    const auto higher = static_cast<std::uint16_t>(bits | step);
    if (higher <= 0x7C00 && from_float16(higher) <= std::abs(number)) bits = higher;
  }
  if (std::signbit(number)) bits |= 0x8000U;
  return from_float16(bits) == number ? std::optional(bits) : std::nullopt;
}

std::string header_for(std::string_view type, const Shape& shape) {
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", kNativeOrder, type,
                                   fmt::join(shape, ", "), shape.rank() == 1 ? "," : "");
  // The format asks for a header that ends in a newline, and for data that starts at a multiple of 64 bytes.
  std::string bytes(kNpyMagic);
  header.append(63 - (bytes.size() + 4 + header.size()) % 64, ' ').push_back('\n');
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return bytes + header;
}

template <typename T>
std::string file_of(std::string_view type, const Shape& shape, const std::vector<T>& numbers) {
  return header_for(type, shape).append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T));
}

/// For the types that reading changes. Nothing if a number does not fit.
std::optional<std::string> encode_as(std::string_view type, const Tensor& tensor) {
  if (type == "b1" && tensor.dtype() == DType::u8) {
    const auto flags = tensor.to_vector<std::uint8_t>();
    if (std::ranges::all_of(flags, [](int flag) { return flag <= 1; })) return file_of(type, tensor.shape(), flags);
  }
  if (tensor.dtype() != DType::f32) return std::nullopt;
  if (type == "f8") return file_of(type, tensor.shape(), tensor.to_vector<double>());
  if (type != "f2") return std::nullopt;
  std::vector<std::uint16_t> halves;
  for (const float number : tensor.to_vector<float>()) {
    const std::optional<std::uint16_t> half = to_float16(number);
    if (!half) return std::nullopt;
    halves.push_back(*half);
  }
  return file_of(type, tensor.shape(), halves);
}

}  // namespace

std::uint64_t npy_length(std::string_view head) {
  const NpyArray stored = parse(head);
  return head.size() - stored.data.size() + (stored.shape.count() * size_of(bits_of(stored)));
}

Contents decode_npy(std::string_view bytes, const Device& device) {
  const NpyArray stored = parse(bytes);
  const Tensor tensor = elements(stored, device);
  if (stored.type == "b1") {
    // NumPy takes any byte but 0 for true.
    std::vector<std::uint8_t> flags = tensor.to_vector<std::uint8_t>();
    for (std::uint8_t& flag : flags) flag = flag != 0 ? 1 : 0;
    return {device.tensor(std::as_bytes(std::span(flags)), DType::boolean, stored.shape)};
  }
  if (stored.type != "f2") return {tensor};
  std::vector<float> numbers(stored.shape.count());
  std::ranges::transform(tensor.to_vector<std::uint16_t>(), numbers.begin(), from_float16);
  return {device.tensor(numbers, stored.shape)};
}

std::string encode_npy(const Tensor& tensor, std::string_view original) {
  if (auto bytes = encode_as(original.empty() ? "" : parse(original).type, tensor)) return *std::move(bytes);
  std::string bytes = header_for(type_code(tensor.dtype()), tensor.shape());
  const std::size_t start = bytes.size();
  bytes.resize(start + (tensor.shape().count() * size_of(tensor.dtype())));
  tensor.read_bytes(std::as_writable_bytes(std::span(bytes)).subspan(start));
  return bytes;
}

}  // namespace polykern::formats
