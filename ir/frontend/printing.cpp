// The log is a matrix of u64. Its first word counts the lines, and each later row is a line: the number of its format,
// the cell's x, y and z, and then the type and the bits of each value.
#include "ir/frontend/printing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <span>

#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::ir {
namespace {

constexpr std::size_t kHeadWords = 4;
/// As in Node.
constexpr std::size_t kMaxListItems = 100;
/// Bounds the memory of a log.
constexpr std::size_t kMaxLineValues = 1000;

Term word_of(Term value) {
  if (value.type() == Type::boolean) return select(value, value.with(value.builder->constant(Type::u64, 1)), 0);
  if (value.type() == Type::f32) return value.reinterpreted(Type::u32).to(Type::u64);
  return is_float(value.type()) ? value.to(Type::f64).reinterpreted(Type::u64) : value.to(Type::u64);
}

/// JavaScript's `Number.prototype.toString`, with the fewest digits that tell the number from others of its type.
template <typename Real>
std::string in_digits(Real number) {
  if (std::isnan(number)) return "NaN";
  if (std::signbit(number)) return fmt::format("-{}", in_digits(-number));
  if (std::isinf(number)) return "Infinity";
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr;
  const std::string_view scientific(buffer.data(), end);
  const std::string_view significand = scientific.substr(0, scientific.find('e'));
  const int exponent = std::stoi(std::string(scientific.substr(significand.size() + 1)));
  if (exponent < -6 || exponent > 20) return fmt::format("{}e{:+}", significand, exponent);
  std::string digits(significand);
  std::erase(digits, '.');
  if (exponent < 0) return fmt::format("0.{}{}", std::string(static_cast<std::size_t>(-exponent - 1), '0'), digits);
  const auto whole = static_cast<std::size_t>(exponent) + 1;
  if (digits.size() <= whole) return digits.append(whole - digits.size(), '0');
  return fmt::format("{}.{}", digits.substr(0, whole), digits.substr(whole));
}

/// A number of single precision is a float32, unless it is held more exactly or is a whole number.
std::string number_text(double number, bool single) {
  const bool is_whole_number = number == std::trunc(number) && std::abs(number) <= 0x1p64;
  const bool as_float = single && !is_whole_number && Constant::of(Type::f32, number).real() == number;
  return as_float ? in_digits(static_cast<float>(number)) : in_digits(number);
}

std::string value_text(Type type, std::uint64_t word) {
  switch (type) {
    case Type::none: return "undefined";
    case Type::boolean: return word != 0 ? "true" : "false";
    case Type::f32: return number_text(Constant{type, word}.real(), true);
    case Type::f64:
    case Type::number: return number_text(std::bit_cast<double>(word), type == Type::number);
    case Type::u64: return std::to_string(word);
    default: return std::to_string(static_cast<std::int64_t>(word));
  }
}

std::size_t row_width(const std::vector<LineFormat>& formats) {
  return kHeadWords + (2 * (std::ranges::max_element(formats, {}, &LineFormat::size)->size() - 1));
}

class LogRewriter : public Rewriter {
 public:
  enum class Keep : std::uint8_t { outputs, log, marks };

  LogRewriter(const Kernel& kernel, Keep keep) : Rewriter(kernel), keep_(keep) {
    Kernel& outline = builder().outline();
    if (keep != Keep::log) outline.inputs.pop_back();
    if (keep != Keep::outputs) outline.outputs.clear();
    if (keep != Keep::marks) return;
    outline.outputs.push_back({Element::u8});
    mark_ = builder().add_slot({Type::i32});
  }

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (keep_ == Keep::marks && &region == &source().body) builder().emit(0, 0, builder().load(mark_));
  }

  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::emit && keep_ != Keep::outputs) return;
    const bool logs = instruction.op == Op::atomic && instruction.input() + 1 == source().inputs.size();
    if (!logs || keep_ == Keep::log) return copy(instruction);
    if (!instruction.result) return;
    replace(instruction.result, builder().constant(Type::u64, 0));
    if (keep_ == Keep::marks) builder().store(mark_, builder().i32(1));
  }

 private:
  Keep keep_;
  std::uint32_t mark_ = 0;
};

}  // namespace

void PrintedLine::add_value(Value value, Value shown_as) {
  if (values_.size() == kMaxLineValues) return add_text("...");
  values_.emplace_back(value, shown_as);
  format_.emplace_back();
}

void PrintedLine::add_list(std::size_t size, const std::function<void(std::size_t)>& add_item, ListStyle style) {
  if (open_lists_++ == 0) items_ = 0;
  add_text(style.open.substr(0, size > 0 ? style.open.size() : 1));
  for (std::size_t index = 0; index < size; ++index) {
    if (index > 0) add_text(style.separator);
    if (items_ >= kMaxListItems) {
      add_text(fmt::format("... {} more item{}", size - index, size - index > 1 ? "s" : ""));
      break;
    }
    const std::size_t before = items_;
    add_item(index);
    items_ = std::max(items_, before + 1);
  }
  add_text(style.close.substr(size > 0 || style.close.empty() ? 0 : 1));
  --open_lists_;
}

void LogWriter::write(const PrintedLine& line) {
  std::vector<Input>& inputs = builder_.outline().inputs;
  if (formats_.empty()) inputs.push_back({Element::u64, {{1, kMaxAxis}, {1, kMaxAxis}}});
  const auto log = static_cast<std::uint32_t>(inputs.size() - 1);
  const auto constant = [&](auto number) { return builder_.i32(static_cast<std::int32_t>(number)); };

  std::vector<Value> words{constant(formats_.size()), builder_.cell(0), builder_.cell(1), builder_.cell(2)};
  for (const auto& [value, shown_as] : line.values_)
    words.insert(words.end(), {shown_as ? shown_as : constant(value.type), value});
  formats_.push_back(line.format_);

  const Value earlier =
      builder_.atomic(Atomic::add, log, {constant(0), constant(0)}, {builder_.constant(Type::u64, 1)});
  const Term row = term(builder_, earlier).to(Type::i32) + 1;
  builder_.if_((row > double{kMaxPrintedLines}).value, [&] { builder_.fail(Failure::too_large); });
  for (std::size_t column = 0; const Value word : words)
    builder_.atomic(Atomic::store, log, {row.value, constant(column++)}, {word_of(row.with(word)).value});
}

Kernel without_log(const Kernel& kernel) { return LogRewriter(kernel, LogRewriter::Keep::outputs).run(); }
Kernel with_only_log(const Kernel& kernel) { return LogRewriter(kernel, LogRewriter::Keep::log).run(); }
Kernel marking_printing_cells(const Kernel& kernel) { return LogRewriter(kernel, LogRewriter::Keep::marks).run(); }

Log::Log(const std::vector<LineFormat>& formats)
    : formats_(formats), width_(row_width(formats)), words_(new std::uint64_t[(1 + kMaxPrintedLines) * width_]) {
  words_[0] = 0;
}

HostInput Log::as_input() { return {words_.get(), {1 + kMaxPrintedLines, static_cast<std::int64_t>(width_)}}; }

void Log::read(const std::function<void(const Coordinates&, const std::string&)>& visit) const {
  for (std::size_t line = 1; line <= std::min<std::size_t>(words_[0], kMaxPrintedLines); ++line) {
    const std::span row(&words_[line * width_], width_);
    const LineFormat& format = formats_[row[0]];
    std::string text = format.front();
    for (std::size_t word = kHeadWords; const std::string& after : std::span(format).subspan(1)) {
      text += value_text(static_cast<Type>(row[word]), row[word + 1]) + after;
      word += 2;
    }
    const auto place = [&](std::size_t axis) { return static_cast<std::int32_t>(row[1 + axis]); };
    visit({place(0), place(1), place(2)}, text);
  }
}

}  // namespace polykern::ir
