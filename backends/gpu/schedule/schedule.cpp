#include "backends/gpu/schedule/schedule.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <span>
#include <stdexcept>
#include <vector>

namespace polykern::gpu {
namespace {

constexpr std::uint32_t kLargest = 1024;

struct ScheduleField {
  std::string_view name;
  std::span<std::uint32_t> numbers{};
  bool* flag = nullptr;
};

std::vector<ScheduleField> fields_of(Schedule& it) {
  return {{"threads", it.threads},
          {"block", it.block},
          {"run", it.run},
          {"depth", {&it.depth, 1}},
          {"lanes", {&it.lanes, 1}},
          {"stretch", {&it.stretch, 1}},
          {"parts", {&it.parts, 1}},
          {"unroll", {&it.unroll, 1}},
          {"share", {}, &it.share},
          {"transpose", {}, &it.transpose},
          {"interior", {}, &it.interior},
          {"product", {}, &it.product},
          {"rounds", it.rounds},
          {"privatize", {}, &it.privatize},
          {"split", {}, &it.split}};
}

/// Takes the text up to a separator, and the separator.
std::string_view take(std::string_view& text, std::string_view separators) {
  const std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

bool read_into(const ScheduleField& field, std::string_view text) {
  if (field.flag != nullptr) *field.flag = true;
  for (std::uint32_t& number : field.numbers) {
    const std::string_view digits = take(text, "x");
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error != std::errc{} || end != digits.end() || !std::has_single_bit(number) || number > kLargest) return false;
    if (text.empty()) break;
  }
  return text.empty();
}

}  // namespace

std::string to_text(const Schedule& schedule) {
  Schedule given = schedule;
  Schedule plain;
  const std::vector<ScheduleField> defaults = fields_of(plain);
  std::vector<std::string> words;
  for (auto usual = defaults.begin(); ScheduleField field : fields_of(given)) {
    if (field.flag != nullptr && *field.flag) words.emplace_back(field.name);
    if (std::ranges::equal(field.numbers, (usual++)->numbers)) continue;
    while (field.numbers.size() > 1 && field.numbers.back() == 1)
      field.numbers = field.numbers.first(field.numbers.size() - 1);
    words.push_back(fmt::format("{}:{}", field.name, fmt::join(field.numbers, "x")));
  }
  return fmt::to_string(fmt::join(words, " "));
}

Schedule parse_schedule(std::string_view text) {
  Schedule schedule;
  const std::vector<ScheduleField> fields = fields_of(schedule);
  while (!text.empty()) {
    const std::string_view word = take(text, " +");
    std::string_view value = word;
    const auto field = std::ranges::find(fields, take(value, ":"), &ScheduleField::name);
    if (word.empty() || (field != fields.end() && read_into(*field, value))) continue;
    throw std::invalid_argument(fmt::format(
        "'{}' is no part of a schedule. It has threads, block, run and rounds (as in block:4x2), depth, lanes, "
        "stretch, parts and unroll (as in depth:8), all powers of two up to {}, and the words share, product, "
        "transpose, interior, privatize and split",
        word, kLargest));
  }
  return schedule;
}

}  // namespace polykern::gpu
