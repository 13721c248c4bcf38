#include "core/io/json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <vector>

#include "core/io/errors.hpp"
#include "core/io/literals.hpp"

namespace polykern::formats {
namespace {

using Json = nlohmann::json;

/// A number or a boolean, or nested arrays of them, as they are read.
class NestedArray {
 public:
  void open() {
    if (lengths_.size() == Shape::kMaxRank) refuse("arrays nest more than {} deep", Shape::kMaxRank);
    if (lengths_.size() == rank_) refuse_mixture();
    if (!lengths_.empty()) ++lengths_.back();
    lengths_.push_back(0);
    if (sizes_.size() < lengths_.size()) sizes_.push_back(kUnknown);
  }

  void close() {
    const std::int64_t length = lengths_.back();
    lengths_.pop_back();
    std::int64_t& size = sizes_[lengths_.size()];
    if (size != kUnknown && size != length) refuse("the array is ragged: it has rows of {} and of {}", size, length);
    size = length;
  }

  void add(const Literal& literal, bool needs_f64 = false) {
    if (lengths_.size() != sizes_.size()) refuse_mixture();
    rank_ = lengths_.size();
    if (!lengths_.empty()) ++lengths_.back();
    literals.add(literal, needs_f64);
  }

  [[nodiscard]] Shape shape() const { return Shape(sizes_); }

  Literals literals;
  std::size_t booleans = 0;

 private:
  static constexpr std::int64_t kUnknown = -1;

  [[noreturn]] static void refuse_mixture() {
    refuse("the array is ragged: it has a number and an array side by side");
  }

  /// Of the arrays that are open, so far.
  std::vector<std::int64_t> lengths_;
  std::vector<std::int64_t> sizes_;
  /// Known from the first number on.
  std::optional<std::size_t> rank_;
};

/// Takes the parser's events. A document in memory would cost ten times as much, and forget how numbers were written.
class ValueReader final : public Json::json_sax_t {
 public:
  bool null() override { refuse(R"(expected a number, found null; write a missing one as "NaN")"); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  /// These have a minus sign, which an integer zero would lose.
  bool number_integer(number_integer_t value) override { return value == 0 ? add(-0.0) : add(value); }
  bool number_float(number_float_t value, const string_t& text) override {
    return add(value, !f32_has_the_digits(value, text));
  }

  bool boolean(bool value) override {
    ++array().booleans;
    return add(std::int64_t{value ? 1 : 0});
  }

  bool string(string_t& text) override {
    if (key_ == "dtype") {
      dtype_ = text;
      return true;
    }
    if (text != "NaN" && text != "Infinity" && text != "-Infinity")
      refuse(R"(expected a number, found "{:.40}")", text);
    return add(*parse_literal(text));
  }

  bool start_array(std::size_t /*size*/) override {
    array().open();
    return true;
  }

  bool end_array() override {
    array().close();
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (typed_ || !arrays_.empty()) refuse("expected a number, found an object");
    typed_ = true;
    return true;
  }

  bool key(string_t& name) override {
    if (name != "dtype" && name != "shape" && name != "data" && name != "image")
      refuse("unknown key '{:.40}'; the keys are dtype, shape, data, image", name);
    if (!arrays_.try_emplace(name).second) refuse("the key '{}' is given twice", name);
    key_ = name;
    return true;
  }

  bool end_object() override { return true; }

  bool parse_error(std::size_t /*place*/, const std::string& token, const Json::exception& error) override {
    // The message starts with a code in brackets, and may end by quoting a token of any length.
    const std::string_view message = error.what();
    // Python writes these bare. The token ends with the letter that the parser stopped at.
    const bool bare = token.ends_with('N') || token.ends_with('I');
    refuse("{:.300}{}", message.substr(message.find(' ') + 1),
           bare ? R"(; write "NaN", "Infinity" and "-Infinity" in quotes)" : "");
  }

  Contents contents(const Device& device, const ReadOptions& options) {
    if (typed_) return {typed_tensor(device)};
    const Shape shape = array().shape();
    if (array().booleans > 0 && array().booleans == shape.count() && !options.writable)
      return {array().literals.tensor(device, shape, DType::boolean), true};
    return {array().literals.tensor(device, shape, options), true};
  }

 private:
  NestedArray& array() { return arrays_[key_]; }

  bool add(const Literal& literal, bool needs_f64 = false) {
    array().add(literal, needs_f64);
    return true;
  }

  [[nodiscard]] const NestedArray& member(const std::string& name, std::size_t rank) const {
    const auto found = arrays_.find(name);
    if (found == arrays_.end()) refuse("key '{}' not found", name);
    if (found->second.shape().rank() != rank) refuse("'{}' must be {}", name, rank == 1 ? "a flat array" : "one value");
    return found->second;
  }

  [[nodiscard]] Tensor typed_tensor(const Device& device) const {
    static_cast<void>(member("dtype", 0));
    const auto is_named = [&](auto, DType type) { return to_string(type) == dtype_; };
    const std::optional<DType> dtype = is_named(false, DType::boolean) ? DType::boolean : find_dtype(is_named);
    if (!dtype) refuse("the dtype '{:.40}' is none of u8, i8, u16, i16, i32, u32, i64, u64, f32, f64 and bool", dtype_);
    const NestedArray& sizes = member("shape", 1);
    const Shape shape(sizes.literals.tensor(device, sizes.shape(), DType::i64).to_vector<std::int64_t>());
    Tensor data = member("data", 1).literals.tensor(device, shape, *dtype);
    if (!arrays_.contains("image") || member("image", 0).literals.tensor(device, {}, DType::u8).item<int>() == 0)
      return data;
    if (dtype == DType::u8) return device.image(data.to_vector<std::uint8_t>(), shape);
    if (dtype == DType::u16) return device.image(data.to_vector<std::uint16_t>(), shape);
    refuse("an image must have the dtype u8 or u16");
  }

  bool typed_ = false;
  /// By their keys. A value that is no object has the empty one.
  std::map<std::string, NestedArray> arrays_;
  std::string key_;
  std::string dtype_;
};

std::string as_json(const std::string& numeral) { return numeral.back() <= '9' ? numeral : '"' + numeral + '"'; }

/// `next` counts the numbers that have been written.
void append_nested(std::string& text, const Tensor& tensor, std::size_t axis, const Numerals& numerals,
                   std::size_t& next) {
  const Shape& shape = tensor.shape();
  if (axis == shape.rank()) {
    const std::string numeral = numerals[next++];
    text += tensor.dtype() == DType::boolean ? fmt::to_string(numeral == "1") : as_json(numeral);
    return;
  }
  text += '[';
  for (std::int64_t index = 0; index < shape[axis]; ++index) {
    if (index > 0) text += ',';
    append_nested(text, tensor, axis + 1, numerals, next);
  }
  text += ']';
}

/// The comment, string, number, word or single mark that valid JSON starts with. The parser does not tell where it is.
std::string_view first_token(std::string_view text) {
  if (text.starts_with("//")) return text.substr(0, text.find_first_of("\r\n"));
  if (text.starts_with("/*")) return text.substr(0, std::min(text.find("*/", 2), text.size()) + 2);
  if (text.starts_with('"')) return text.substr(0, std::min(text.find('"', 1), text.size()) + 1);
  return text.substr(0, std::max<std::size_t>(text.find_first_of("[]{},:/ \t\r\n"), 1));
}

std::optional<Literal> literal_of(std::string_view token) {
  if (token == "true" || token == "false") return std::int64_t{token == "true" ? 1 : 0};
  return parse_literal(token.starts_with('"') ? token.substr(1, token.size() - 2) : token);
}

}  // namespace

Contents decode_json(std::string_view text, const Device& device, const ReadOptions& options) {
  ValueReader reader;
  Json::sax_parse(text, &reader, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return reader.contents(device, options);
}

std::string encode_json(const Tensor& tensor) {
  std::string text;
  std::size_t next = 0;
  append_nested(text, tensor, 0, Numerals(tensor), next);
  text += '\n';
  return text;
}

std::string update_json(std::string_view text, const Tensor& tensor) {
  const Numerals numerals(tensor);
  std::string updated;
  std::size_t next = 0;
  bool in_data = true;
  while (!text.empty()) {
    const std::string_view token = first_token(text);
    text.remove_prefix(token.size());
    const std::optional<Literal> literal = literal_of(token);
    if (!literal && token.starts_with('"')) in_data = token == R"("data")";
    if (!literal || !in_data) {
      updated += token;
      continue;
    }
    if (next == tensor.shape().count()) refuse("it has changed since it was read");
    updated += numerals.equals(next, *literal) ? std::string(token) : as_json(numerals[next]);
    ++next;
  }
  if (next != tensor.shape().count()) refuse("it has changed since it was read");
  return updated;
}

}  // namespace polykern::formats
