#include "tools/formats/json_reader.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "core/io/json.hpp"
#include "tools/formats/files.hpp"

namespace polykern::tools {
namespace {

/// Gives `work()`, with the JSON library's errors made like any other.
template <typename Work>
auto plainly(const Work& work) {
  try {
    return work();
  } catch (const Json::exception& error) {
    // The message starts with a code in brackets, and may end by quoting a token of any length.
    const std::string_view message = error.what();
    throw std::runtime_error(fmt::format("{:.300}", message.substr(message.find(' ') + 1)));
  }
}

Json parse(std::string_view text) {
  // The parser would build all of a deep text, at some hundred bytes a bracket, before anything could refuse it.
  const auto within_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    constexpr int kMaxDepth = 64;
    if (depth > kMaxDepth) throw std::runtime_error(fmt::format("the JSON nests more than {} deep", kMaxDepth));
    return true;
  };
  try {
    return plainly([&] { return Json::parse(text, within_depth); });
  } catch (const std::runtime_error& error) {
    // Python writes these bare. The parser's message ends with the letter that it stopped at.
    const std::string message = error.what();
    if (!message.ends_with("N'") && !message.ends_with("I'")) throw;
    throw std::runtime_error(message + R"(; write "NaN", "Infinity" and "-Infinity" in quotes)");
  }
}

std::string describe(const Json& value) {
  return value.is_structured() ? fmt::format("an {}", value.type_name()) : fmt::format("{:.40}", value.dump());
}

Tensor to_typed_tensor(const Json& object, const Device& device) {
  return formats::decode_json(object.dump(), device, {}).tensor;
}

void flatten(const Json& value, std::span<const std::int64_t> sizes, std::vector<double>& numbers) {
  if (sizes.empty()) {
    numbers.push_back(to_number(value));
    return;
  }
  if (std::ssize(as_list(value)) != sizes.front()) throw std::runtime_error("the array is ragged");
  for (const Json& item : value) flatten(item, sizes.subspan(1), numbers);
}

/// A ragged array is left for the call to refuse, because only that knows the parameter's name.
Argument to_nested(const Json& value, std::size_t depth) {
  if (value.is_boolean()) return value.get<bool>();
  if (!value.is_array()) return to_number(value);
  if (depth == Shape::kMaxRank) throw std::runtime_error(fmt::format("arrays nest more than {} deep", depth));
  std::vector<Argument> items;
  items.reserve(value.size());
  for (const Json& item : value) items.push_back(to_nested(item, depth + 1));
  return Argument::array(items);
}

}  // namespace

void read_entries(const std::filesystem::path& path, const std::function<void(const Json&)>& read) {
  const std::string text = read_file(path);
  about(path.string(), [&] {
    const Json entries = parse(text);
    if (as_list(entries).empty()) throw std::runtime_error("it has no entries");
    for (std::size_t index = 0; index < entries.size(); ++index) {
      about(fmt::format("entry {}", index + 1), [&] { plainly([&] { read(entries[index]); }); });
    }
  });
}

void require_known_keys(const Json& object, std::initializer_list<std::string_view> known) {
  if (!object.is_object()) throw std::runtime_error("expected an object, found " + describe(object));
  for (const auto& item : object.items()) {
    if (std::ranges::find(known, item.key()) != known.end()) continue;
    throw std::runtime_error(
        fmt::format("unknown key '{}'; the keys are {}", item.key(), fmt::join(known.begin(), known.end(), ", ")));
  }
}

const std::vector<Json>& as_list(const Json& value) {
  if (!value.is_array()) throw std::runtime_error("expected an array, found " + describe(value));
  return value.get_ref<const Json::array_t&>();
}

double to_number(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (value == "Infinity") return std::numeric_limits<double>::infinity();
  if (value == "-Infinity") return -std::numeric_limits<double>::infinity();
  throw std::runtime_error("expected a number, found " + describe(value));
}

std::optional<std::int64_t> as_whole(const Json& value) {
  const double number = to_number(value);
  if (number != std::trunc(number) || std::abs(number) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

std::int64_t to_whole(const Json& value, std::int64_t least, std::int64_t most) {
  const std::optional<std::int64_t> whole = as_whole(value);
  if (whole && *whole >= least && *whole <= most) return *whole;
  throw std::runtime_error(
      fmt::format("expected a whole number from {} to {}, found {}", least, most, describe(value)));
}

Output to_output(std::span<const std::int64_t> sizes) {
  if (sizes.empty() || sizes.size() > Shape::kMaxRank) throw std::runtime_error("an output has from one to five sizes");
  const auto axis = [&](std::size_t index) {
    return index < sizes.size() ? std::optional(sizes[index]) : std::nullopt;
  };
  return {.x = axis(0), .y = axis(1), .z = axis(2), .w = axis(3), .v = axis(4)};
}

Precision to_precision(std::string_view name) {
  if (name == "single") return Precision::single;
  if (name == "unsigned") return Precision::unsigned_;
  if (name == "double") return Precision::double_;
  throw std::runtime_error(fmt::format("the precision '{}' is none of single, unsigned and double", name));
}

Argument number_argument(double number) {
  const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p53;
  if (!whole || (number == 0 && std::signbit(number))) return number;
  return static_cast<std::int64_t>(number);
}

Argument to_argument(const Json& value, const Device& device) {
  if (value.is_object()) return to_typed_tensor(value, device);
  return value.is_number() ? number_argument(to_number(value)) : to_nested(value, 0);
}

Shape shape_of(const Json& nested) {
  std::vector<std::int64_t> sizes;
  for (const Json* level = &nested; level->is_array(); level = &level->front()) {
    sizes.push_back(std::ssize(*level));
    if (level->empty()) break;
  }
  return Shape(sizes);
}

std::vector<double> numbers_of(const Json& nested, const Shape& shape) {
  std::vector<double> numbers;
  flatten(nested, {shape.begin(), shape.end()}, numbers);
  return numbers;
}

Tensor to_tensor(const Json& value, const Device& device, Precision precision) {
  if (value.is_object()) return to_typed_tensor(value, device);
  const Shape shape = shape_of(value);
  const std::vector<double> numbers = numbers_of(value, shape);
  if (precision == Precision::double_) return device.tensor(numbers, shape);
  std::vector<float> rounded(numbers.size());
  std::ranges::transform(numbers, rounded.begin(), [](double number) { return static_cast<float>(number); });
  return device.tensor(rounded, shape);
}

}  // namespace polykern::tools
