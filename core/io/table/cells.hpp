// The lines and cells of a table, and how people and spreadsheets spell a number in one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/literals.hpp"

namespace polykern::formats {

inline constexpr std::string_view kDigits = "0123456789";

struct Dialect {
  /// A space stands for any run of spaces and tabs.
  char separator = ',';
  char decimal_mark = '.';
};

struct Line {
  std::string_view cells{};
  /// From the spaces before its `#` on.
  std::string_view comment{};
  /// LF, CRLF or CR, or nothing at the end of the text.
  std::string_view end{};
};

using Row = std::vector<std::string>;

std::vector<Line> split_lines(std::string_view text);

/// Without their quotes, or the spaces around them.
Row split_cells(const Line& line, char separator);

struct CellValue {
  Literal literal{};
  /// It has more digits than f32 holds.
  bool needs_f64 = false;
};

/// Nothing if the cell is no number. A missing one is NaN.
std::optional<CellValue> parse_cell(std::string_view cell, const Dialect& dialect);

}  // namespace polykern::formats
