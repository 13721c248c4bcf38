// Tables of text: CSV, TSV, and what NumPy's `savetxt` writes.
#pragma once

#include <polykern/io.hpp>

#include <string>
#include <string_view>

namespace polykern::formats {

/// A single row or column has one axis, as with NumPy's `loadtxt`.
POLYKERN_API Tensor decode_table(std::string_view text, const Device& device, const ReadOptions& options);

/// A tensor of one axis is a column.
POLYKERN_API std::string encode_table(const Tensor& tensor, char separator);

/// The table that the tensor was read from, with the numbers that have changed since.
POLYKERN_API std::string update_table(std::string_view text, DecimalMark decimal_mark, const Tensor& tensor);

}  // namespace polykern::formats
