#include "core/io/table/cells.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <limits>
#include <new>

#include "core/io/text.hpp"

namespace polykern::formats {
namespace {

/// What spreadsheets, R, pandas and databases write for a missing number, in lower case.
constexpr auto kMissing = std::to_array<std::string_view>({"", "na", "n/a", "#n/a", "<na>", "null", "none"});

/// Between groups of thousands: apostrophes, and no-break and thin spaces, the last as Windows-1252 has it.
constexpr auto kGroupMarks = std::to_array<std::string_view>({"'", "\u2019", "\u00A0", "\u202F", "\u2009", "\xA0"});

/// "#N/A", "#DIV/0!" and the like, which are cells and no comments.
bool starts_with_spreadsheet_error(std::string_view text) {
  const std::size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1);
  const std::string_view name = text.substr(0, end);
  if (name == "#N/A" || name == "#NV") return true;
  return name.size() > 1 && end != std::string_view::npos && (text[end] == '!' || text[end] == '?');
}

std::size_t start_of_comment(std::string_view line) {
  for (std::size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
    const bool begins_word = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
    if (begins_word && !starts_with_spreadsheet_error(line.substr(at)))
      return line.substr(0, at).find_last_not_of(" \t") + 1;
  }
  return line.size();
}

bool consume(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string_view consume_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return digits;
}

bool consume_group_mark(std::string_view& text, const Dialect& dialect) {
  // Beside commas, a plain space is more likely to stand between two numbers with decimal commas.
  const bool spaces_group = dialect.separator != ' ' && dialect.separator != ',';
  return consume(text, dialect.decimal_mark == '.' ? "," : ".") || (spaces_group && consume(text, " ")) ||
         std::ranges::any_of(kGroupMarks, [&](std::string_view mark) { return consume(text, mark); });
}

/// Nothing if its thousands are grouped wrongly, or it has no digit where one must be.
std::optional<std::string> in_c_notation(std::string_view cell, const Dialect& dialect) {
  std::string text;
  if (!consume(cell, "+") && (consume(cell, "-") || consume(cell, "\u2212"))) text = "-";
  if (const std::string word = in_lower_case(cell.substr(0, 9)); word == "nan" || word == "inf" || word == "infinity")
    return text + word;
  const std::string_view leading = consume_digits(cell);
  text += leading;
  while (consume_group_mark(cell, dialect)) {
    const std::string_view group = consume_digits(cell);
    if (leading.empty() || leading.size() > 3 || leading.front() == '0' || group.size() != 3) return std::nullopt;
    text += group;
  }
  if (consume(cell, {&dialect.decimal_mark, 1})) {
    const std::string_view fraction = consume_digits(cell);
    if (dialect.decimal_mark == ',' && (leading.empty() || fraction.empty())) return std::nullopt;
    text.append(".").append(fraction);
  }
  if (cell.empty()) return text;
  // Fortran writes the exponent of a double with a D.
  if (cell.find_first_of("eEdD") != 0) return std::nullopt;
  return text.append("e").append(cell.substr(1));
}

}  // namespace

std::vector<Line> split_lines(std::string_view text) {
  std::vector<Line> lines;
  while (!text.empty()) {
    const auto* const stop = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
    const std::string_view line(text.begin(), stop);
    text.remove_prefix(line.size());
    const std::string_view end = text.substr(0, text.starts_with("\r\n") ? 2 : 1);
    text.remove_prefix(end.size());
    const std::size_t comment = start_of_comment(line);
    lines.push_back({line.substr(0, comment), line.substr(comment), end});
  }
  return lines;
}

Row split_cells(const Line& line, char separator) {
  std::string text(line.cells);
  if (separator == ' ') std::ranges::replace(text, '\t', ' ');
  // Each line is parsed by itself, so that a stray quote in a title cannot swallow rows. The cells have their room
  // beforehand, because the parser is C, and nothing should throw through it.
  Row cells;
  cells.reserve(static_cast<std::size_t>(std::ranges::count(text, separator)) + 1);
  const auto add = [](void* bytes, std::size_t size, void* row) {
    std::string_view cell(static_cast<const char*>(bytes), size);
    cell.remove_prefix(std::min(cell.find_first_not_of(' '), size));
    static_cast<Row*>(row)->emplace_back(cell.substr(0, cell.find_last_not_of(' ') + 1));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser, text.size() + 2);
  const bool whole = csv_parse(&parser, text.data(), text.size(), add, nullptr, &cells) == text.size();
  csv_fini(&parser, add, nullptr, &cells);
  csv_free(&parser);
  if (!whole) throw std::bad_alloc();
  if (separator == ' ') std::erase(cells, "");
  return cells;
}

std::optional<CellValue> parse_cell(std::string_view cell, const Dialect& dialect) {
  if (cell.find_first_of(kDigits) == std::string_view::npos) {
    const std::string word = in_lower_case(cell);
    if (std::ranges::count(kMissing, word) > 0) return CellValue{std::numeric_limits<double>::quiet_NaN()};
    if (word == "true" || word == "false") return CellValue{std::int64_t{word == "true" ? 1 : 0}};
  }
  const std::optional<std::string> text = in_c_notation(cell, dialect);
  const std::optional<Literal> literal = text ? parse_literal(*text) : std::nullopt;
  if (!literal) return std::nullopt;
  const auto* fraction = std::get_if<double>(&*literal);
  return CellValue{*literal, fraction != nullptr && !f32_has_the_digits(*fraction, *text)};
}

}  // namespace polykern::formats
