#include "core/io/table/layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>

#include "core/io/errors.hpp"
#include "core/io/text.hpp"

namespace polykern::formats {
namespace {

constexpr std::string_view kHowToChoose =
    "say which decimal mark it has, with --decimal point or --decimal comma (in C++, ReadOptions::decimal_mark)";

bool is_filled(const std::string& cell) { return !cell.empty(); }

std::size_t count_filled(const Row& row) { return static_cast<std::size_t>(std::ranges::count_if(row, is_filled)); }

/// The cells that are numbers with either decimal mark, or words for a missing one.
std::size_t count_numbers(const Row& row, char separator) {
  return static_cast<std::size_t>(std::ranges::count_if(row, [&](const std::string& cell) {
    return is_filled(cell) && (parse_cell(cell, {separator, '.'}) || parse_cell(cell, {separator, ','}));
  }));
}

/// Digits and no letters, as "5%" has, or a spreadsheet's error.
bool resembles_number(std::string_view cell) {
  constexpr std::string_view kFullWidthZero = "\uFF10";
  constexpr std::string_view kFullWidthNine = "\uFF19";
  const std::string_view first = cell.substr(0, kFullWidthZero.size());
  if ((first >= kFullWidthZero && first <= kFullWidthNine) || (cell.size() > 1 && cell[0] == '#')) return true;
  return cell.find_first_of(kDigits) != std::string_view::npos && !has_letter(cell);
}

/// As "1.5x" and "$2 each" do, but not "x1".
bool starts_like_number(std::string_view cell) {
  return resembles_number(cell.substr(0, std::min(cell.find_first_of(kDigits), cell.size()) + 1));
}

/// The first that is written in the cell, without its sign.
std::optional<double> number_in(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_of(kDigits), cell.size()));
  std::string digits(cell.substr(0, cell.find_first_not_of("0123456789.,")));
  std::ranges::replace(digits, ',', '.');
  const std::optional<Literal> literal = parse_literal(digits);
  return literal ? std::optional(to_double(*literal)) : std::nullopt;
}

/// Whether they could well be neighbours in a column.
bool are_alike(double one, double other) {
  constexpr double kFactor = 4;
  return (one == std::trunc(one)) == (other == std::trunc(other)) &&
         std::max(one, other) <= kFactor * std::max(std::min(one, other), 1.0);
}

/// Whether it is one number if its commas and spaces separate nothing.
bool is_one_number(std::string_view text) { return count_numbers(split_cells({text}, ';'), ';') == 1; }

/// As the second half of "1,05" or "1 050" has.
bool has_leading_zero(const std::string& cell) {
  return cell.size() > 1 && cell[0] == '0' && kDigits.find(cell[1]) != std::string_view::npos;
}

/// The one that makes the most rows of numbers out of the last lines, where no title or header is in the way.
char find_separator(std::span<const Line> lines, DecimalMark decimal_mark) {
  // Excel's way to name it.
  if (!lines.empty() && lines[0].cells.size() == 5 && lines[0].cells.starts_with("sep=")) return lines[0].cells[4];
  constexpr std::size_t kSample = 64;
  const auto score = [&](char separator) {
    // Rows that are all numbers, the numbers in those, and if there are none, the numbers in any row.
    std::array<std::size_t, 3> counts{};
    std::size_t sampled = 0;
    for (auto line = lines.rbegin(); line != lines.rend() && sampled < kSample; ++line) {
      if (line->cells.find_first_not_of(" \t,;|\"") == std::string_view::npos) continue;
      ++sampled;
      const Row row = split_cells(*line, separator);
      const std::size_t numbers = count_numbers(row, separator);
      const bool whole = numbers == count_filled(row);
      counts = {counts[0] + (whole ? 1 : 0), counts[1] + (whole ? numbers : 0), counts[2] + numbers};
    }
    if (counts[0] > 0) counts[2] = 0;
    // With a decimal comma, commas separate only where nothing else makes as many rows.
    if (separator == ',' && decimal_mark == DecimalMark::comma) counts[1] = 0;
    return counts;
  };
  return std::ranges::max({'\t', ';', '|', ',', ' '}, {}, score);
}

/// The filled part of a row.
struct FilledColumns {
  std::size_t first = SIZE_MAX;
  std::size_t end = 0;

  void include(const Row& row) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (!is_filled(row[column])) continue;
      first = std::min(first, column);
      end = std::max(end, column + 1);
    }
  }
};

class LayoutFinder {
 public:
  LayoutFinder(std::span<const Line> lines, DecimalMark decimal_mark, char separator)
      : lines_(lines), asked_(decimal_mark), separator_(separator) {}

  TableLayout layout() && {
    find_rows();
    if (const std::optional<char> separator = separator_if_spaces_group())
      return LayoutFinder(lines_, asked_, *separator).layout();
    require_header_is_no_data();
    if (is_one_column_of_decimal_commas()) return find_layout(lines_, DecimalMark::comma);
    find_columns();
    require_commas_separate();
    require_spaces_separate();
    return {{separator_, find_decimal_mark()}, std::move(rows_), columns_.first, columns_.end};
  }

 private:
  [[nodiscard]] Row row_at(std::size_t line) const { return split_cells(lines_[line], separator_); }

  /// They start at the first line that has only numbers.
  void find_rows() {
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      const Row row = row_at(line);
      // pandas writes a missing number in a single column as a pair of quotes.
      if (count_filled(row) == 0 && (row.empty() || lines_[line].cells != R"("")")) continue;
      if (columns_.end == 0 && count_numbers(row, separator_) < count_filled(row)) {
        rows_.clear();
        header_follows_words_ = header_line_ && *header_line_ + 1 == line;
        widest_above_header_ = std::max(widest_above_header_, count_filled(header_));
        header_ = row;
        header_line_ = line;
        if (!first_mixed_line_ && count_numbers(row, separator_) > 0) first_mixed_line_ = line;
        continue;
      }
      rows_.push_back(line);
      columns_.include(row);
    }
    if (columns_.end == 0) {
      if (first_mixed_line_) refuse_words(*first_mixed_line_);
      refuse("it has no row of numbers");
    }
    if (starts_with_column_numbers()) {
      header_ = row_at(rows_.front());
      rows_.erase(rows_.begin());
      header_line_.reset();
    }
  }

  /// pandas numbers the columns that have no names, and leaves the cell above its index empty.
  [[nodiscard]] bool starts_with_column_numbers() const {
    const Row row = row_at(rows_.front());
    if (rows_.size() < 2 || row.size() < 2 || is_filled(row[0]) || !is_filled(row_at(rows_[1])[0])) return false;
    for (std::size_t column = 1; column < row.size(); ++column) {
      if (row[column] != std::to_string(column - 1)) return false;
    }
    return row.size() > 2 || counts_rows(std::span(rows_).subspan(1));
  }

  /// Whether the first column counts these lines, from 0 as pandas does or from 1 as R does.
  [[nodiscard]] bool counts_rows(std::span<const std::size_t> rows) const {
    std::size_t next = row_at(rows.front())[0] == "1" ? 1 : 0;
    return std::ranges::all_of(rows, [&](std::size_t line) { return row_at(line)[0] == std::to_string(next++); });
  }

  [[noreturn]] void refuse_words(std::size_t line) const {
    const Row row = row_at(line);
    const auto word = std::ranges::find_if(
        row, [&](const std::string& cell) { return is_filled(cell) && count_numbers({cell}, separator_) == 0; });
    refuse(
        "line {}, column {}: '{:.40}' is not a number; every column must hold numbers, and a header or title that "
        "has numbers in it needs a # in front",
        line + 1, word - row.begin() + 1, *word);
  }

  [[nodiscard]] bool is_name(const std::string& cell) const {
    return count_numbers({cell}, separator_) == 0 && !starts_like_number(cell);
  }

  /// As "Measurement 1" is, whose words only happen to be as many as the columns.
  [[nodiscard]] bool header_is_title() const {
    const auto is_fraction = [](const std::string& cell) {
      return cell.find_first_of(".,") != std::string::npos && is_one_number(cell);
    };
    return separator_ == ' ' && is_name(header_.front()) && 2 * count_numbers(header_, ' ') <= header_.size() &&
           std::ranges::none_of(header_, is_fraction);
  }

  /// As "x,400,500" and "25%,50%,75%" do: the numbers are in order, and stand out from the row below them.
  [[nodiscard]] bool header_labels_with_numbers() const {
    const Row below = row_at(rows_.front());
    const std::size_t plain = count_numbers(header_, separator_);
    std::vector<double> labels;
    bool stands_out = false;
    for (std::size_t column = 0; column < header_.size(); ++column) {
      const std::string& cell = header_[column];
      if (is_name(cell)) {
        if (plain > 0 && !labels.empty() && is_filled(cell)) return false;
        continue;
      }
      const std::optional<double> label = number_in(cell);
      if (!label || cell.front() == '#' || column >= below.size()) return false;
      labels.push_back(*label);
      stands_out = stands_out || !are_alike(*label, number_in(below[column]).value_or(*label));
    }
    const bool ordered = std::ranges::is_sorted(labels) || std::ranges::is_sorted(labels, std::greater());
    // Three with a unit stand out by that. Plain ones beside such are data with a slip.
    return ordered && (plain == 0 ? stands_out || labels.size() > 2 : stands_out && plain == labels.size());
  }

  /// As "1 kg,2 kg" and "EUR 1,EUR 2" are, below a header.
  [[nodiscard]] bool header_is_data_with_units() const {
    if (header_.size() < columns_.end) return false;
    if (separator_ == ' ') return starts_like_number(header_.front());
    const auto has_number = [](const std::string& cell) { return count_numbers(split_cells({cell}, ' '), ' ') > 0; };
    return std::ranges::any_of(header_, starts_like_number) ||
           (header_follows_words_ && std::ranges::all_of(header_, has_number));
  }

  /// A first row with a slip in it must not pass for a header.
  void require_header_is_no_data() const {
    if (!header_line_) return;
    const std::size_t filled = count_filled(header_);
    const std::size_t numbers = count_numbers(header_, separator_);
    const bool fits = filled == columns_.end - columns_.first || (filled > 1 && header_.size() == columns_.end);
    const bool alone = filled == 1;
    // If the columns have their names already, a line with numbers is data.
    const bool second = widest_above_header_ >= columns_.end - columns_.first;
    if (second && header_is_data_with_units()) refuse_words(*header_line_);
    if (!alone && !second && (header_is_title() || header_labels_with_numbers())) return;
    const auto is_suspect = [&](const std::string& cell) {
      if (resembles_number(cell)) return true;
      // A lone name has no neighbours to vouch for it: "1.5x" is a slip, and so is "about 2" below a header.
      const Row words = split_cells({cell}, ' ');
      if (!alone || words.empty()) return false;
      if (words.size() == 1) return starts_like_number(cell);
      return header_follows_words_ && count_numbers(words, ' ') > 0;
    };
    if (2 * numbers > filled || (fits && (numbers > 0 || std::ranges::any_of(header_, is_suspect))))
      refuse_words(*header_line_);
  }

  [[nodiscard]] bool header_is_adjacent() const { return header_line_ && *header_line_ + 1 == rows_.front(); }

  /// "1 234" on each line is two columns, unless something speaks for thousands. Then a second sign settles it.
  [[nodiscard]] std::optional<char> separator_if_spaces_group() const {
    if (separator_ != ' ') return std::nullopt;
    std::optional<std::size_t> example;
    std::size_t columns = 0;
    bool odd = false;
    bool commas = false;
    for (const std::size_t line : rows_) {
      const Row grouped = split_cells(lines_[line], '\t');
      if (count_numbers(grouped, '\t') < count_filled(grouped)) return std::nullopt;
      const Row row = row_at(line);
      if (!example && row.size() > count_filled(grouped)) example = line;
      columns = std::max(columns, count_filled(grouped));
      odd = odd || row.size() < columns_.end || std::ranges::any_of(row, has_leading_zero);
      commas = commas || lines_[line].cells.find(',') != std::string_view::npos;
    }
    if (!example) return std::nullopt;
    const bool tabs = columns > 1;
    // A unit in brackets belongs to the name before it.
    const auto words = static_cast<std::size_t>(std::ranges::count_if(
        header_, [](const std::string& word) { return !word.starts_with('(') && !word.starts_with('['); }));
    const bool named =
        header_is_adjacent() && (tabs ? count_filled(split_cells(lines_[*header_line_], '\t')) : words) == columns;
    if (tabs ? named || odd : named && odd) return tabs ? '\t' : ';';
    const bool each_part_is_named = words == columns_.end || (words == 0 && header_.size() == columns_.end);
    if (each_part_is_named || !(tabs || named || odd || commas)) return std::nullopt;
    require_equal_rows(columns_.end, "; or if its spaces group thousands, take them out");
    refuse(
        "line {}: the spaces in '{:.40}' could separate numbers, or group thousands; take them out, or name each "
        "column in a header",
        *example + 1, lines_[*example].cells);
  }

  /// Under "a,b", the row "1 234,2 345" is not the three numbers that its spaces make.
  void require_spaces_separate() const {
    if (separator_ != ' ' || !header_line_ || header_.size() == columns_.end) return;
    const auto cells = [&](std::size_t line) { return split_cells(lines_[line], ',').size(); };
    const std::size_t names = cells(*header_line_);
    if (names > 1 && std::ranges::all_of(rows_, [&](std::size_t line) { return cells(line) == names; }))
      refuse("line {}: its header has commas between the columns, so its spaces may group thousands; take them out",
             rows_.front() + 1);
  }

  /// Under "a,b", the row "1,5,2,5" is more likely two numbers than four. Nothing tells which commas separate.
  void require_commas_separate() const {
    const std::size_t names = header_.size();
    if (separator_ != ',' || asked_ == DecimalMark::point || !header_line_ || names >= columns_.end) return;
    // R gives its row numbers no cell in the header.
    if (names > 1 && names + 1 == columns_.end && lines_[rows_.front()].cells.starts_with('"')) return;
    const auto has_spaced_comma = [&](std::size_t line) {
      return lines_[line].cells.find(", ") != std::string_view::npos;
    };
    const bool is_prose = has_spaced_comma(*header_line_) && !has_spaced_comma(rows_.front()) &&
                          split_cells(lines_[*header_line_], ' ').size() > names;
    const auto could_fit_the_names = [&](std::size_t line) {
      if (names == 1) return header_is_adjacent() && is_one_number(lines_[line].cells);
      const Row row = row_at(line);
      std::size_t joints = 0;
      for (std::size_t column = 1; column < row.size(); ++column)
        joints += is_one_number(row[column - 1] + ',' + row[column]) ? 1U : 0U;
      return names + joints >= columns_.end;
    };
    if (is_prose || !std::ranges::all_of(rows_, could_fit_the_names)) return;
    refuse(
        "line {} has {} cells under a header of {}, so some commas may be within numbers; put such numbers in quotes, "
        "or if line {} is a title, put a # in front",
        rows_.front() + 1, columns_.end, names, *header_line_ + 1);
  }

  /// "1,5" on each line is two columns, unless something speaks for one. Then a second sign settles it.
  [[nodiscard]] bool is_one_column_of_decimal_commas() const {
    if (separator_ != ',' || asked_ != DecimalMark::automatic || columns_.end != 2 || header_.size() > 1) return false;
    bool odd_for_two = false;
    for (const std::size_t line : rows_) {
      const std::string_view text = lines_[line].cells;
      if (!is_one_number(text) || text.find_first_of(".\"") != std::string_view::npos) return false;
      const Row row = row_at(line);
      odd_for_two = odd_for_two || row.size() == 1 || row[0] == "-0" || has_leading_zero(row[1]);
    }
    const bool one_name = header_is_adjacent();
    if (one_name == odd_for_two) return one_name;
    require_equal_rows(2, fmt::format("; or if this is one column with decimal commas, {}", kHowToChoose));
    refuse("line {}: '{:.40}' could be two numbers, or one with a decimal comma; {}", rows_.front() + 1,
           lines_[rows_.front()].cells, kHowToChoose);
  }

  void require_equal_rows(std::size_t cells, std::string_view advice = {}) const {
    for (const std::size_t line : rows_) {
      const Row row = row_at(line);
      if (row.size() >= cells) continue;
      if (count_numbers(row, separator_) < count_filled(row)) refuse_words(line);
      refuse("the rows differ in length: line {} has {} of {} cells{}", line + 1, row.size(), cells, advice);
    }
  }

  /// Empty columns at the sides are padding, unless the header names them.
  void find_columns() {
    require_equal_rows(columns_.end);
    FilledColumns named;
    named.include(header_);
    if (named.first == 1 && columns_.first == 0 && named.end >= columns_.end && columns_.end > 1 && counts_rows(rows_))
      columns_.first = 1;
    const auto reaches = [&](std::size_t line) { return row_at(line).size() >= named.end; };
    const bool wider = named.first < columns_.first || named.end > columns_.end;
    if (wider && named.first <= columns_.first && named.end >= columns_.end && std::ranges::all_of(rows_, reaches))
      columns_ = named;
  }

  /// The first number that can be read in only one way settles it.
  [[nodiscard]] char find_decimal_mark() const {
    if (asked_ != DecimalMark::automatic) return asked_ == DecimalMark::point ? '.' : ',';
    // Where none does, "1,234" and "1.234" are fractions only beside the separators that usually go with them.
    const char usual = separator_ == ';' ? ',' : '.';
    const char other = separator_ == ';' ? '.' : ',';
    std::string doubt;
    for (const std::size_t line : rows_) {
      if (lines_[line].cells.find_first_of(".,") == std::string_view::npos) continue;
      for (const std::string& cell : row_at(line)) {
        if (cell.find_first_of(".,") == std::string::npos) continue;
        const bool with_point = parse_cell(cell, {separator_, '.'}).has_value();
        if (with_point != parse_cell(cell, {separator_, ','}).has_value()) return with_point ? '.' : ',';
        if (with_point && doubt.empty() && cell.find(other) != std::string::npos)
          doubt = fmt::format("line {}: '{:.40}' could be a fraction, or thousands", line + 1, cell);
      }
    }
    if (!doubt.empty()) refuse("{}; {}", doubt, kHowToChoose);
    return usual;
  }

  std::span<const Line> lines_;
  DecimalMark asked_;
  char separator_;
  std::vector<std::size_t> rows_;
  FilledColumns columns_;
  /// The last row above the numbers, which may also be a title. It has a line if it has words.
  Row header_;
  std::optional<std::size_t> header_line_;
  bool header_follows_words_ = false;
  /// The most filled cells in a line above it.
  std::size_t widest_above_header_ = 0;
  std::optional<std::size_t> first_mixed_line_;
};

}  // namespace

TableLayout find_layout(std::span<const Line> lines, DecimalMark decimal_mark) {
  return LayoutFinder(lines, decimal_mark, find_separator(lines, decimal_mark)).layout();
}

}  // namespace polykern::formats
