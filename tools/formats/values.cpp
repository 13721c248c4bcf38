#include "tools/formats/values.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "core/io/errors.hpp"
#include "core/io/files.hpp"
#include "tools/formats/json_writer.hpp"

namespace polykern::tools {
namespace {

/// For a text that is not valid JSON, which of the two mistakes to report.
bool is_meant_as_file(const std::string& text) {
  std::error_code absent;
  return text.find_first_of("[{\"") != text.find_first_not_of(" \t\r\n") ||
         std::filesystem::exists(formats::Location(text).path, absent);
}

Argument as_scalar(double number) {
  const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p53;
  if (!whole || (number == 0 && std::signbit(number))) return number;
  return static_cast<std::int64_t>(number);
}

/// Beyond 2^53 it is a fraction, as in JavaScript, if that changes nothing. The call refuses any other.
template <std::integral T>
Argument as_scalar(T number) {
  const auto rounded = static_cast<double>(number);
  return static_cast<long double>(number) == rounded ? as_scalar(rounded) : Argument(number);
}

}  // namespace

formats::Contents load_value(const std::string& text, const Device& device, const ReadOptions& options) {
  const bool word = text == "NaN" || text == "Infinity" || text == "-Infinity";
  try {
    return formats::parse_contents(device, word ? json_string(text) : text, options);
  } catch (const InvalidError& error) {
    if (!is_meant_as_file(text)) formats::refuse("'{:.60}' is not a valid value: {}", text, error.what());
  }
  return formats::read_contents(device, formats::Location(text), options);
}

Argument as_argument(const formats::Contents& contents) {
  const Tensor& tensor = contents.tensor;
  if (tensor.shape().rank() > 0) return tensor;
  if (contents.boolean) return tensor.item<int>() != 0;
  if (tensor.dtype() == DType::i64) return as_scalar(tensor.item<std::int64_t>());
  if (tensor.dtype() == DType::u64) return as_scalar(tensor.item<std::uint64_t>());
  return as_scalar(tensor.item<double>());
}

}  // namespace polykern::tools
