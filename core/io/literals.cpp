#include "core/io/literals.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "core/io/elements.hpp"
#include "core/io/errors.hpp"

namespace polykern::formats {
namespace {

/// Up to these, a float holds every integer.
constexpr std::int64_t kWholeInF32 = std::int64_t{1} << 24U;
constexpr std::int64_t kWholeInF64 = std::int64_t{1} << 53U;

template <typename T>
std::optional<T> parse_all(std::string_view text) {
  T value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

bool is_exactly_whole(double value) { return value == std::trunc(value) && std::abs(value) <= kWholeInF64; }

/// Whether f32 would do more to it than round a fraction.
bool is_beyond_f32(double value) {
  if (!std::isfinite(value) || value == static_cast<float>(value)) return false;
  return is_exactly_whole(value) || !std::isnormal(static_cast<float>(value));
}

template <typename T, typename From>
T to_element(From value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::integral<T>) {
    bool fits = false;
    if constexpr (std::integral<From>) {
      fits = std::in_range<T>(value);
    } else {
      fits = is_exactly_whole(value) && std::in_range<T>(static_cast<std::int64_t>(value));
    }
    if (!fits) refuse("expected a whole number from {} to {}, found {}", +Limits::min(), +Limits::max(), value);
  }
  return static_cast<T>(value);
}

template <typename T>
std::string spell(T number) {
  if constexpr (std::floating_point<T>) {
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
    // The fewest digits that identify an f32 would end a large whole number in zeros.
    if (is_exactly_whole(number)) return fmt::format("{}", static_cast<double>(number));
  }
  return fmt::format("{}", number);
}

}  // namespace

double to_double(const Literal& literal) {
  return std::visit([](auto value) { return static_cast<double>(value); }, literal);
}

std::optional<Literal> parse_literal(std::string_view text) {
  if (const auto integer = parse_all<std::int64_t>(text)) return *integer;
  if (const auto large = parse_all<std::uint64_t>(text)) return *large;
  if (const auto fraction = parse_all<double>(text)) return *fraction;
  return std::nullopt;
}

bool f32_has_the_digits(double value, std::string_view text) {
  const double rounded = static_cast<float>(value);
  if (!std::isfinite(value) || rounded == value) return true;
  std::string_view digits = text.substr(0, text.find_first_of("eE"));
  digits = digits.substr(0, digits.find_last_not_of("0.") + 1);
  digits.remove_prefix(std::min(digits.find_first_not_of("-0."), digits.size()));
  const auto count = std::ssize(digits) - std::ranges::count(digits, '.');
  if (count <= std::numeric_limits<float>::digits10) return true;
  if (count >= std::numeric_limits<double>::max_digits10) return false;
  return parse_all<double>(fmt::format("{:.{}e}", rounded, count - 1)) == value;
}

void Literals::add(const Literal& literal, bool needs_f64) {
  literals_.push_back(literal);
  needs_f64_ = needs_f64_ || needs_f64;
  if (const auto* fraction = std::get_if<double>(&literal)) {
    has_fractions_ = true;
    needs_f64_ = needs_f64_ || is_beyond_f32(*fraction);
  } else if (const auto* integer = std::get_if<std::int64_t>(&literal)) {
    least_ = std::min(least_, *integer);
    most_ = std::max(most_, static_cast<std::uint64_t>(std::max<std::int64_t>(*integer, 0)));
  } else {
    most_ = std::max(most_, std::get<std::uint64_t>(literal));
  }
}

Tensor Literals::tensor(const Device& device, const Shape& shape, const ReadOptions& options) const {
  const auto all_within = [&](std::int64_t limit) { return least_ >= -limit && std::cmp_less_equal(most_, limit); };
  // Only f64 holds both the fractions and the whole numbers that a kernel may store.
  const bool doubles = options.precision == Precision::double_ || options.writable;
  const bool prefers_floats = doubles && all_within(kWholeInF64);
  if (has_fractions_ || prefers_floats || literals_.empty()) {
    // A single number keeps its digits, so that a kernel can take it in its own precision.
    const bool scalar = shape.rank() == 0;
    return tensor(device, shape, doubles || scalar || needs_f64_ || !all_within(kWholeInF32) ? DType::f64 : DType::f32);
  }
  const std::optional<DType> narrowest = find_dtype([&]<typename T>(T, DType) {
    if constexpr (std::integral<T>) return std::in_range<T>(least_) && std::in_range<T>(most_);
    return false;
  });
  if (!narrowest) refuse("no type holds both {} and {}", least_, most_);
  return tensor(device, shape, *narrowest);
}

Tensor Literals::tensor(const Device& device, const Shape& shape, DType dtype) const {
  std::optional<Tensor> result;
  with_element_type(dtype, [&]<typename T>(T) {
    std::vector<T> elements;
    elements.reserve(literals_.size());
    for (const Literal& literal : literals_)
      elements.push_back(std::visit([](auto value) { return to_element<T>(value); }, literal));
    result = device.tensor(std::as_bytes(std::span(elements)), dtype, shape);
  });
  return *result;
}

Numerals::Numerals(const Tensor& tensor) {
  switch (tensor.dtype()) {
    case DType::f32: numbers_ = tensor.to_vector<float>(); break;
    case DType::f64: numbers_ = tensor.to_vector<double>(); break;
    case DType::u64: numbers_ = tensor.to_vector<std::uint64_t>(); break;
    default: numbers_ = tensor.to_vector<std::int64_t>();
  }
}

std::string Numerals::operator[](std::size_t index) const {
  return std::visit([&](const auto& numbers) { return spell(numbers[index]); }, numbers_);
}

bool Numerals::equals(std::size_t index, const Literal& literal) const {
  const auto compare = [&]<typename T, typename From>(const std::vector<T>& numbers, From value) {
    if constexpr (std::floating_point<T>) {
      return numbers[index] == static_cast<T>(value) || (std::isnan(numbers[index]) && std::isnan(value));
    } else if constexpr (std::integral<From>) {
      return std::cmp_equal(numbers[index], value);
    } else {
      return false;
    }
  };
  return std::visit(compare, numbers_, literal);
}

}  // namespace polykern::formats
