#include "core/memory/convert.hpp"

#include <polykern/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <utility>

#include "core/element.hpp"
#include "host/bulk_memory.hpp"
#include "ir/type.hpp"

namespace polykern::core {
namespace {

template <typename To, typename From>
bool fits(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::same_as<To, bool>) {
    return value == 0 || value == 1;
  } else if constexpr (std::integral<To> && std::integral<From>) {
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

/// `first` is the index of the run's first element in its array.
template <typename From, typename To>
void convert_run(const void* source, std::size_t count, void* destination, std::size_t first) {
  if constexpr (std::same_as<From, To>) {
    std::memcpy(destination, source, count * sizeof(To));
  } else {
    const auto* input = static_cast<const From*>(source);
    auto* output = static_cast<To*>(destination);
    for (std::size_t index = 0; index < count; ++index) {
      if (!fits<To>(input[index])) refuse(fmt::format("{}", input[index]), first + index, detail::dtype_of<To>());
      output[index] = static_cast<To>(+input[index]);
    }
  }
}

/// `rows` describes the destination, and `source_row` gives the start of each row of the source.
void convert(DType from, const std::function<const void*(std::size_t)>& source_row, DType to, void* destination,
             const Rows& rows) {
  const auto run = with_cpp_type(element_of(from), [&]<typename From>(From) {
    if (to == DType::boolean) return &convert_run<From, bool>;
    return with_cpp_type(element_of(to), []<typename To>(To) { return &convert_run<From, To>; });
  });
  const std::size_t from_bytes = size_of(from);
  const std::size_t to_bytes = size_of(to);
  host::in_slices(rows.count * rows.length, std::max(from_bytes, to_bytes), [&](std::size_t begin, std::size_t end) {
    if (begin == end) return;
    for (std::size_t row = begin / rows.length, column = begin % rows.length; begin < end; ++row, column = 0) {
      const std::size_t count = std::min(rows.length - column, end - begin);
      run(static_cast<const std::byte*>(source_row(row)) + (column * from_bytes), count,
          static_cast<std::byte*>(destination) + (((row * rows.stride) + column) * to_bytes), begin);
      begin += count;
    }
  });
}

/// For `convert`.
auto rows_from(DType dtype, const void* first, std::size_t stride) {
  return [first, bytes = stride * size_of(dtype)](std::size_t row) {
    return static_cast<const std::byte*>(first) + (row * bytes);
  };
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
  convert(from, rows_from(from, source, rows.stride), to, destination, {rows.count, rows.length});
}

void pack(DType from, std::span<const void* const> rows, std::size_t length, DType to, void* destination) {
  convert(from, [&](std::size_t row) { return rows[row]; }, to, destination, {rows.size(), length});
}

void unpack(DType from, const void* source, const Rows& rows, DType to, void* destination) {
  convert(from, rows_from(from, source, rows.length), to, destination, rows);
}

}  // namespace polykern::core
