#include "core/io/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/io/errors.hpp"
#include "core/io/table/layout.hpp"

namespace polykern::formats {
namespace {

Shape shape_of(const TableLayout& layout) {
  const std::size_t rows = layout.rows.size();
  const std::size_t columns = layout.end_column - layout.first_column;
  return rows == 1 || columns == 1 ? Shape(rows * columns) : Shape(rows, columns);
}

CellValue value_at(const Row& row, std::size_t line, std::size_t column, const Dialect& dialect) {
  if (const std::optional<CellValue> value = parse_cell(row[column], dialect)) return *value;
  const bool has_other_mark =
      parse_cell(row[column], {dialect.separator, dialect.decimal_mark == '.' ? ',' : '.'}).has_value();
  refuse(
      "line {}, column {}: '{:.40}' {}", line + 1, column + 1, row[column],
      has_other_mark ? fmt::format("lacks the table's decimal mark, '{}'", dialect.decimal_mark) : "is not a number");
}

/// `next` is the tensor's element for the row's first number, and is moved on.
std::string updated_row(std::span<const Line> lines, std::size_t line, const TableLayout& layout,
                        const Numerals& numerals, std::size_t& next) {
  const Dialect& dialect = layout.dialect;
  Row row = split_cells(lines[line], dialect.separator);
  bool changed = false;
  for (std::size_t column = layout.first_column; column < layout.end_column; ++column, ++next) {
    if (numerals.equals(next, value_at(row, line, column, dialect).literal)) continue;
    row[column] = numerals[next];
    std::ranges::replace(row[column], '.', dialect.decimal_mark);
    changed = true;
  }
  if (!changed) return std::string(lines[line].cells);
  for (std::string& cell : row) {
    if (cell.find(dialect.separator) != std::string::npos) cell = fmt::format("\"{}\"", cell);
  }
  return fmt::format("{}", fmt::join(row, {&dialect.separator, 1}));
}

}  // namespace

Tensor decode_table(std::string_view text, const Device& device, const ReadOptions& options) {
  const std::vector<Line> lines = split_lines(text);
  const TableLayout layout = find_layout(lines, options.decimal_mark);
  Literals literals;
  for (const std::size_t line : layout.rows) {
    const Row row = split_cells(lines[line], layout.dialect.separator);
    for (std::size_t column = layout.first_column; column < layout.end_column; ++column) {
      const CellValue value = value_at(row, line, column, layout.dialect);
      literals.add(value.literal, value.needs_f64);
    }
  }
  return literals.tensor(device, shape_of(layout), options);
}

std::string encode_table(const Tensor& tensor, char separator) {
  const Shape& shape = tensor.shape();
  if (shape.rank() > 2)
    refuse("a table has two axes at most, and this has the shape {}; use .npy or .json", to_string(shape));
  const auto columns = static_cast<std::size_t>(shape.rank() == 2 ? shape[1] : 1);
  const Numerals numerals(tensor);
  std::string text;
  for (std::size_t index = 0; index < shape.count(); ++index)
    text.append(numerals[index]).push_back((index + 1) % columns == 0 ? '\n' : separator);
  return text;
}

std::string update_table(std::string_view text, DecimalMark decimal_mark, const Tensor& tensor) {
  const std::vector<Line> lines = split_lines(text);
  const TableLayout layout = find_layout(lines, decimal_mark);
  if (shape_of(layout) != tensor.shape()) refuse("it has changed since it was read");
  const Numerals numerals(tensor);
  std::string updated;
  std::size_t next = 0;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    const bool has_numbers = std::ranges::binary_search(layout.rows, line);
    updated += has_numbers ? updated_row(lines, line, layout, numerals, next) : std::string(lines[line].cells);
    updated.append(lines[line].comment).append(lines[line].end);
  }
  return updated;
}

}  // namespace polykern::formats
