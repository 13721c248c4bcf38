#include "ir/js/syntax/problem.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/js/syntax/characters.hpp"

namespace polykern::ir::js {
namespace {

constexpr std::size_t kShownAround = 60;
constexpr std::size_t kMaxName = 80;

std::vector<std::string_view> characters_of_line(std::string_view text, std::uint32_t wanted) {
  std::vector<std::string_view> characters;
  for (std::uint32_t line = 1; !text.empty() && line <= wanted;) {
    const std::string_view character = first_character(text);
    text.remove_prefix(character.size());
    if (is_line_break(character)) {
      ++line;
    } else if (line == wanted) {
      characters.push_back(static_cast<unsigned char>(character[0]) < ' ' ? " " : character);
    }
  }
  return characters;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == b[column - 1] ? 0 : 1);
      diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string explain(const Problem& problem, std::string_view text, std::string_view owner) {
  const auto [source, line, column] = problem.position;
  if (line == 0) return problem.what();
  const std::vector<std::string_view> characters = characters_of_line(text, line);
  const std::size_t caret = std::min<std::size_t>(column - 1, characters.size());
  const std::size_t first = caret > kShownAround ? caret - kShownAround : 0;
  const std::size_t last = std::min(characters.size(), caret + kShownAround);

  std::string shown = first > 0 ? "..." : "";
  const std::size_t indent = shown.size() + caret - first;
  for (std::size_t index = first; index < last; ++index) shown += characters[index];
  if (last < characters.size()) shown += "...";

  const std::string number = std::to_string(line);
  return fmt::format("{}{}line {}, column {}: {}\n  {} | {}\n  {} | {}^{}{}", owner, owner.empty() ? "" : ", ", line,
                     column, problem.what(), number, shown, std::string(number.size(), ' '), std::string(indent, ' '),
                     problem.hint.empty() ? "" : "\nhint: ", problem.hint);
}

Problem recursion_problem(Position call, std::string_view name) {
  return {call, backquoted(name) + " calls itself, and a kernel cannot use recursion", "write it as a loop"};
}

std::string describe_shape(const std::vector<std::uint32_t>& sizes) {
  return sizes.empty() ? "a number" : fmt::format("an array of {}", fmt::join(sizes, " x "));
}

std::string backquoted(std::string_view name) {
  std::string shown = "`";
  while (!name.empty() && shown.size() < kMaxName) {
    shown += first_character(name);
    name.remove_prefix(first_character(name).size());
  }
  return shown + (name.empty() ? "`" : "...`");
}

std::string suggestion(std::string_view name, const std::vector<std::string_view>& names, std::string fallback) {
  std::size_t best = std::min<std::size_t>(3, (name.size() + 1) / 2);
  for (const std::string_view known : names) {
    if (std::max(name.size(), known.size()) > kMaxName) continue;
    if (const std::size_t distance = edit_distance(name, known); distance < best) {
      best = distance;
      fallback = fmt::format("did you mean {}?", backquoted(known));
    }
  }
  return fallback;
}

}  // namespace polykern::ir::js
