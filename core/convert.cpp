#include "core/convert.hpp"

#include <polykern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

namespace polykern::core {
namespace {

using detail::Format;

/// Calls `use` with a zero of the format's C++ type.
template <typename Use>
void with_type(Format format, Use use) {
  switch (format) {
    case Format::u8: return use(std::uint8_t{});
    case Format::i8: return use(std::int8_t{});
    case Format::u16: return use(std::uint16_t{});
    case Format::i16: return use(std::int16_t{});
    case Format::i32: return use(std::int32_t{});
    case Format::u32: return use(std::uint32_t{});
    case Format::f32: return use(float{});
    case Format::f64: return use(double{});
    case Format::i64: return use(std::int64_t{});
    case Format::u64: return use(std::uint64_t{});
  }
}

template <typename To, typename From>
bool fits(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::integral<To> && std::integral<From>) {
    return std::in_range<To>(value);
  } else if constexpr (std::integral<To>) {
    // The largest integer may round when it is converted; the power of two above it does not.
    return value >= static_cast<From>(Limits::min()) && value < std::ldexp(From{1}, Limits::digits) &&
           value == std::trunc(value);
  } else if constexpr (std::integral<From>) {
    const auto rounded = static_cast<To>(value);
    return fits<From>(rounded) && static_cast<From>(rounded) == value;
  } else {
    return true;
  }
}

[[noreturn]] void refuse(const std::string& value, std::size_t index, Format to) {
  const std::string_view wide = to == Format::i64 ? "i64" : "u64";
  const std::string_view name = to > Format::f64 ? wide : to_string(static_cast<DType>(to));
  throw InvalidError(fmt::format("element {} is {}, which {} cannot hold", index, value, name));
}

template <typename T>
bool exceeds_i32(const void* numbers, const Rows& rows) {
  for (std::size_t row = 0; row < rows.count; ++row) {
    const std::span values(static_cast<const T*>(numbers) + (row * rows.stride), rows.length);
    if (std::ranges::any_of(values, [](T value) { return std::cmp_greater(value, INT32_MAX); })) return true;
  }
  return false;
}

/// `rows` describes the source, and `stride` is the destination's.
void convert(Format from, const void* source, const Rows& rows, Format to, void* destination, std::size_t stride) {
  with_type(from, [&]<typename From>(From) {
    with_type(to, [&]<typename To>(To) {
      for (std::size_t row = 0; row < rows.count; ++row) {
        const From* input = static_cast<const From*>(source) + (row * rows.stride);
        To* output = static_cast<To*>(destination) + (row * stride);
        for (std::size_t index = 0; index < rows.length; ++index) {
          if (!fits<To>(input[index])) refuse(fmt::format("{}", input[index]), (row * rows.length) + index, to);
          output[index] = static_cast<To>(+input[index]);
        }
      }
    });
  });
}

}  // namespace

Rows::Rows(const Shape& shape, std::optional<std::size_t> row_stride) : length(shape.count()), stride(length) {
  if (!row_stride || length == 0 || shape.rank() == 0) return;
  count = static_cast<std::size_t>(shape[0]);
  length /= count;
  stride = *row_stride;
  if (stride >= length) return;
  throw InvalidError(fmt::format("a row of the shape {} has {} elements, so the row stride cannot be {}",
                                 to_string(shape), length, stride));
}

void pack(Format from, const void* source, const Rows& rows, Format to, void* destination) {
  convert(from, source, rows, to, destination, rows.length);
}

void unpack(Format from, const void* source, const Rows& rows, Format to, void* destination) {
  Rows packed = rows;
  packed.stride = rows.length;
  convert(from, source, packed, to, destination, rows.stride);
}

DType dtype_for(const detail::HostArray& array, const Shape& shape) {
  const Rows rows(shape, array.row_stride);
  switch (array.format) {
    case Format::i64: return exceeds_i32<std::int64_t>(array.data, rows) ? DType::u32 : DType::i32;
    case Format::u64: return exceeds_i32<std::uint64_t>(array.data, rows) ? DType::u32 : DType::i32;
    default: return static_cast<DType>(array.format);
  }
}

}  // namespace polykern::core
