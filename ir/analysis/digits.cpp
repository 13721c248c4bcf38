#include "ir/analysis/digits.hpp"

#include <algorithm>

namespace polykern::ir {

Digits::Digits(const Kernel& kernel, const std::vector<std::int64_t>& cuts) : forms_(kernel) {
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    if (kernel.grid[axis].high > 1) digits_.push_back({axis, kernel.grid[axis].high});
  }
  for (const std::int64_t cut : cuts) {
    for (std::size_t digit = 0; digit < digits_.size(); ++digit) {
      if (extent(0, digit) < cut && cut < extent(0, digit + 1)) split(digit, cut / extent(0, digit));
    }
  }
  // Splitting a digit renumbers the others, so the walk starts again.
  for (std::size_t count = SIZE_MAX; count != digits_.size();) {
    count = digits_.size();
    atoms_.clear();
    walk(kernel.body, [&](const Instruction& instruction) {
      if (!instruction.result || count != digits_.size()) return;
      if (const std::optional<Affine> form = of_atom(instruction)) atoms_[instruction.result.id] = *form;
    });
  }
}

std::int64_t Digits::extent(std::size_t first, std::size_t end) const {
  std::int64_t product = 1;
  for (; first < end; ++first) product *= digits_[first].size;
  return product;
}

std::optional<Affine> Digits::of(Value value) const {
  Affine sum{.constant = forms_.of(value).constant};
  for (const auto& [atom, factor] : forms_.of(value).terms) {
    const auto found = atoms_.find(atom);
    if (found == atoms_.end()) return std::nullopt;
    sum = sum.plus(found->second, factor);
  }
  return sum;
}

void Digits::split(std::size_t digit, std::int64_t low) {
  const Digit lower{digits_[digit].axis, low};
  digits_[digit].size /= low;
  digits_.insert(digits_.begin() + static_cast<std::ptrdiff_t>(digit), lower);
}

std::optional<Affine> Digits::of_atom(const Instruction& instruction) {
  const std::vector<Value>& operands = instruction.operands;
  if (instruction.op == Op::cell) {
    Affine sum;
    std::int64_t weight = 1;
    for (std::uint32_t digit = 0; digit < digits_.size(); ++digit) {
      if (digits_[digit].axis != instruction.axis()) continue;
      sum.terms[digit] = weight;
      weight *= digits_[digit].size;
    }
    return sum;
  }
  if (const std::optional<ConstantDivision>& division = forms_.division(instruction.result.id)) {
    const std::optional<Affine> dividend = of(division->dividend);
    const std::optional<Divided> parts = dividend ? divide(*dividend, division->divisor) : std::nullopt;
    if (!parts) return std::nullopt;
    return division->is_remainder ? parts->remainder : parts->quotient;
  }
  // Where a quotient is 0 or 1, `use_ranges` writes the remainder as a comparison and a choice.
  if (instruction.op == Op::lt) {
    const std::optional<Affine> left = of(operands[0]);
    const std::optional<Affine> limit = of(operands[1]);
    if (!left || !limit || !limit->terms.empty() || range_of(*left).high >= 2 * limit->constant) return std::nullopt;
    if (const std::optional<Divided> parts = divide(*left, limit->constant))
      return Affine{.constant = 1}.plus(parts->quotient, -1);
  } else if (instruction.op == Op::select && instruction.result.type != Type::boolean) {
    const std::optional<Affine> condition = of(operands[0]);
    const std::optional<Affine> one = of(operands[1]);
    const std::optional<Affine> other = of(operands[2]);
    if (condition && one && other && one->terms == other->terms)
      return other->plus(*condition, one->constant - other->constant);
  }
  return std::nullopt;
}

std::optional<Digits::Divided> Digits::divide(const Affine& form, std::int64_t divisor) {
  if (divisor <= 0 || !Bounds{0, INT32_MAX}.contains(range_of(form))) return std::nullopt;
  Divided parts{{.constant = form.constant / divisor}, {.constant = form.constant % divisor}};
  for (const auto& [digit, factor] : form.terms) {
    if (factor % divisor == 0) {
      parts.quotient.terms[digit] = factor / divisor;
    } else {
      parts.remainder.terms[digit] = factor;
    }
  }
  if (Bounds{0, divisor - 1}.contains(range_of(parts.remainder))) return parts;

  for (const auto& [digit, factor] : parts.remainder.terms) {
    const std::int64_t size = digits_[digit].size;
    const std::int64_t low = divisor / factor;
    if (low < 2 || divisor % factor != 0 || size <= low || size % low != 0 || digits_.size() == kMost) continue;
    split(digit, low);
    break;
  }
  return std::nullopt;
}

Bounds Digits::range_of(const Affine& form) const {
  // Beyond 32 bits it only matters that the range is too wide.
  constexpr std::int64_t kFar = std::int64_t{1} << 40;
  Bounds range = Bounds::exactly(form.constant);
  for (const auto& [digit, factor] : form.terms)
    (factor < 0 ? range.low : range.high) += std::clamp(factor * (digits_[digit].size - 1), -kFar, kFar);
  return range;
}

}  // namespace polykern::ir
