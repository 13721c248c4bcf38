#include "core/memory/convert.hpp"

#include <polykern/error.hpp>

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <utility>

#include "ir/type.hpp"

namespace polykern::core {
namespace {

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

[[noreturn]] void refuse(const std::string& value, std::size_t index, DType to) {
  throw InvalidError(fmt::format("element {} is {}, which {} cannot hold", index, value, to_string(to)));
}

/// `rows` describes the source, and `stride` is the destination's.
void convert(DType from, const void* source, const Rows& rows, DType to, void* destination, std::size_t stride) {
  with_cpp_type(static_cast<ir::Element>(from), [&]<typename From>(From) {
    with_cpp_type(static_cast<ir::Element>(to), [&]<typename To>(To) {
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

void pack(DType from, const void* source, const Rows& rows, DType to, void* destination) {
  convert(from, source, rows, to, destination, rows.length);
}

void unpack(DType from, const void* source, const Rows& rows, DType to, void* destination) {
  Rows packed = rows;
  packed.stride = rows.length;
  convert(from, source, packed, to, destination, rows.stride);
}

}  // namespace polykern::core
