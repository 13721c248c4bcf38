#include "tools/formats/json_writer.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <iterator>
#include <span>
#include <vector>

namespace polykern::tools {
namespace {

void append_number(std::string& text, double number, DType dtype) {
  // The fewest digits that identify a float32 would end a large whole number in zeros, so those are written in full.
  const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p53;
  if (std::isnan(number)) {
    text += R"("NaN")";
  } else if (std::isinf(number)) {
    text += number > 0 ? R"("Infinity")" : R"("-Infinity")";
  } else if (dtype == DType::f32 && !whole) {
    fmt::format_to(std::back_inserter(text), "{}", static_cast<float>(number));
  } else {
    fmt::format_to(std::back_inserter(text), "{}", number);
  }
}

void append_nested(std::string& text, const Tensor& tensor, std::size_t axis, std::span<const double> numbers) {
  if (axis == tensor.shape().rank()) {
    append_number(text, numbers.front(), tensor.dtype());
    return;
  }
  const auto size = static_cast<std::size_t>(tensor.shape()[axis]);
  text += '[';
  for (std::size_t index = 0; index < size; ++index) {
    if (index > 0) text += ',';
    const std::size_t stride = numbers.size() / size;
    append_nested(text, tensor, axis + 1, numbers.subspan(index * stride, stride));
  }
  text += ']';
}

}  // namespace

std::string encode_json(const Tensor& tensor) {
  std::string text;
  append_nested(text, tensor, 0, tensor.to_vector<double>());
  text += '\n';
  return text;
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace polykern::tools
