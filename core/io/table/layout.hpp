// Finds the numbers in a table: its separator and decimal mark, and what is title, header, index or padding.
#pragma once

#include <polykern/io.hpp>

#include <span>
#include <vector>

#include "core/io/table/cells.hpp"

namespace polykern::formats {

struct TableLayout {
  Dialect dialect{};
  /// The lines that hold the numbers, from 0.
  std::vector<std::size_t> rows{};
  /// Each of them has the cells from `first_column` up to `end_column`.
  std::size_t first_column = 0;
  std::size_t end_column = 0;
};

/// Throws, naming the line, if the table has no such layout, or could have two that give different numbers.
TableLayout find_layout(std::span<const Line> lines, DecimalMark decimal_mark);

}  // namespace polykern::formats
