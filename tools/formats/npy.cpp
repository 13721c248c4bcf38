#include "tools/formats/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <vector>

namespace polykern::tools {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

/// An array as the file holds it.
struct Stored {
  std::string_view type{};  ///< "f4", "i8" and so on.
  bool swapped = false;
  bool column_major = false;
  Shape shape{};
  std::string_view data{};
};

/// Removes the first bytes, and gives them.
std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw std::runtime_error("the file ends inside its header");
  const std::string_view first = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return first;
}

[[noreturn]] void refuse_header(std::string_view key) {
  throw std::runtime_error(fmt::format("the header has no valid '{}'", key));
}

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

Stored parse(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw std::runtime_error("it is not a NumPy .npy file");
  const int version = static_cast<unsigned char>(take(bytes, kMagic.size() + 2)[kMagic.size()]);
  if (version < 1 || version > 3) throw std::runtime_error(fmt::format("version {} of .npy is not supported", version));
  std::size_t length = 0;
  for (int shift = 0; const char byte : take(bytes, version == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  const std::string_view header = take(bytes, length);

  const std::string_view descr = value_of(header, "descr");
  if (descr.starts_with('[')) throw std::runtime_error("an array with named fields is not supported; save one field");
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

/// In row-major order and the host's byte order.
template <typename T>
std::vector<T> elements(const Stored& stored) {
  const std::size_t count = stored.shape.count();
  if (count > stored.data.size() / sizeof(T)) {
    throw std::runtime_error(fmt::format("the file is cut short: the shape {} has {} elements, and it holds {}",
                                         to_string(stored.shape), count, stored.data.size() / sizeof(T)));
  }
  std::vector<T> values(count);
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t place = stored.column_major ? column_major_place(stored.shape, index) : index;
    std::array<char, sizeof(T)> raw{};
    std::memcpy(raw.data(), &stored.data[place * sizeof(T)], sizeof(T));
    if (stored.swapped) std::ranges::reverse(raw);
    values[index] = std::bit_cast<T>(raw);
  }
  return values;
}

float to_float(double number) { return static_cast<float>(number); }

/// From the bits of a float16.
float to_float(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

template <typename T>
std::vector<float> floats(const Stored& stored) {
  const std::vector<T> source = elements<T>(stored);
  std::vector<float> values(source.size());
  std::ranges::transform(source, values.begin(), [](T value) { return to_float(value); });
  return values;
}

/// NumPy's name for the type, less the byte order.
std::string type_code(DType dtype) { return fmt::format("{}{}", to_string(dtype).front(), size_of(dtype)); }

/// Gives what `make` does for a vector of the elements.
auto with_elements(const Stored& stored, bool keeps_doubles, const auto& make) {
  if (stored.type == "b1" || stored.type == "u1") return make(elements<std::uint8_t>(stored));
  if (stored.type == "i1") return make(elements<std::int8_t>(stored));
  if (stored.type == "u2") return make(elements<std::uint16_t>(stored));
  if (stored.type == "i2") return make(elements<std::int16_t>(stored));
  if (stored.type == "u4") return make(elements<std::uint32_t>(stored));
  if (stored.type == "i4") return make(elements<std::int32_t>(stored));
  if (stored.type == "u8") return make(elements<std::uint64_t>(stored));
  if (stored.type == "i8") return make(elements<std::int64_t>(stored));
  if (stored.type == "f2") return make(floats<std::uint16_t>(stored));
  if (stored.type == "f4") return make(elements<float>(stored));
  if (stored.type == "f8" && keeps_doubles) return make(elements<double>(stored));
  if (stored.type == "f8") return make(floats<double>(stored));
  throw std::runtime_error(fmt::format(
      "the NumPy type '{:.20}' is not supported; save booleans, integers, or floats of up to 64 bits", stored.type));
}

}  // namespace

Argument decode_npy(std::string_view bytes, const Device& device, Precision precision) {
  const Stored stored = parse(bytes);
  if (stored.shape.rank() > 0) return decode_npy_tensor(bytes, device, precision);
  if (stored.type == "b1") return elements<std::uint8_t>(stored).front() != 0;
  return with_elements(stored, true, [](const auto& values) { return Argument(values.front()); });
}

Tensor decode_npy_tensor(std::string_view bytes, const Device& device, Precision precision) {
  const Stored stored = parse(bytes);
  return with_elements(stored, precision == Precision::double_,
                       [&](const auto& values) { return device.tensor(values, stored.shape); });
}

std::string encode_npy(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", kNativeOrder,
                                   type_code(tensor.dtype()), fmt::join(shape, ", "), shape.rank() == 1 ? "," : "");
  // The format asks for a header that ends in a newline, and for data that starts at a multiple of 64 bytes.
  const std::size_t prefix = kMagic.size() + 4;
  header.append(63 - (prefix + header.size()) % 64, ' ').push_back('\n');

  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  bytes.resize(bytes.size() + shape.count() * size_of(tensor.dtype()));
  tensor.read_bytes(std::as_writable_bytes(std::span(bytes)).subspan(prefix + header.size()));
  return bytes;
}

}  // namespace polykern::tools
