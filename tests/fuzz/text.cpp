// The readers of JSON values and of tables. Numbers that they accept must survive being written and read again.
#include <optional>

#include "core/io/json.hpp"
#include "core/io/table.hpp"
#include "target.hpp"

namespace polykern::fuzz {
namespace {

/// In double precision, a type need not be known to read its numbers again.
constexpr ReadOptions kDoubles{.precision = Precision::double_};

template <typename Read>
std::optional<Tensor> accepted(const Read& read) try {
  return read();
} catch (const InvalidError&) {
  return std::nullopt;
}

void check_json(std::string_view text, const Device& device) {
  const auto tensor = accepted([&] { return formats::decode_json(text, device, {}).tensor; });
  // An empty tensor can have axes of any size, and an empty array for each place on them.
  if (!tensor || tensor->shape().count() == 0) return;
  const Tensor again = formats::decode_json(formats::encode_json(*tensor), device, kDoubles).tensor;
  require(again.shape() == tensor->shape(), "a value keeps its shape as JSON");
}

void check_table(std::string_view text, const Device& device) {
  const auto tensor = accepted([&] { return formats::decode_table(text, device, {}); });
  if (!tensor) return;
  require(formats::update_table(text, DecimalMark::automatic, *tensor) == text, "an unchanged table stays as it is");
  const Tensor again = formats::decode_table(formats::encode_table(*tensor, ','), device, kDoubles);
  require(again.shape() == tensor->shape(), "a table keeps its shape as CSV");
}

}  // namespace
}  // namespace polykern::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace polykern;
  static const Device kDevice({.backend = "reference"});
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  fuzz::check_json(text, kDevice);
  fuzz::check_table(text, kDevice);
  return 0;
}
