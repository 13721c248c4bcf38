#include "core/ops/fourier/complex_rows.hpp"

#include <polykern/operations/views.hpp>

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

namespace polykern::core::ops {

ComplexTerm add_product(ComplexTerm sum, ComplexTerm a, ComplexTerm b) {
  const Term re = sum.re + (a.re * b.re);
  const Term im = sum.im + (a.im * b.re);
  return {re - (a.im * b.im), im + (a.re * b.im)};
}

ComplexTerm read_complex(KernelWriter& writer, Term place, bool in_range) {
  const auto part = [&](int which) {
    return writer.read(0, {writer.cell(2), place, writer.cell(0), writer.whole(which)}, in_range);
  };
  return {part(0), part(1)};
}

ComplexTerm read_table(KernelWriter& writer, Term place, bool in_range) {
  return {writer.read(1, {writer.whole(0), place}, in_range), writer.read(1, {writer.whole(1), place}, in_range)};
}

void emit_complex(KernelWriter& writer, ComplexTerm value) {
  writer.emit_components(*element_holding(value.re.type()), {value.re, value.im});
}

Shape with_length(const Tensor& rows, std::int64_t length) { return {rows.shape()[0], length, rows.shape()[2]}; }

Root root_of_unity(std::int64_t turns, std::int64_t period) {
  const std::int64_t within = ((turns % period) + period) % period;
  const std::int64_t quarters = ((8 * within) + period) / (2 * period);
  const auto rest = static_cast<double>((4 * within) - (quarters * period)) / static_cast<double>(period);
  const Root near = std::polar(1.0, rest * (std::numbers::pi / 2));
  const std::array<Root, 4> turned{near, {-near.imag(), near.real()}, -near, {near.imag(), -near.real()}};
  return turned[static_cast<std::size_t>(quarters % 4)];
}

Tensor table_of(std::span<const Root> numbers, const Tensor& rows) {
  std::vector<double> parts;
  parts.reserve(2 * numbers.size());
  for (const Root& number : numbers) parts.push_back(number.real());
  for (const Root& number : numbers) parts.push_back(number.imag());
  return reshape(RoutineRunner({rows}).tensor(parts, rows.dtype()), {2, numbers.size()});
}

}  // namespace polykern::core::ops
