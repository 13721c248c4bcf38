// What the stages of a transform share. They see a tensor as [outer, length, inner, 2], and a cell is a complex number.
#pragma once

#include <complex>
#include <cstdint>
#include <span>

#include "core/ops/common/runner.hpp"

namespace polykern::core::ops {

struct ComplexTerm {
  [[nodiscard]] ComplexTerm conjugate() const { return {re, -im}; }

  Term re;
  Term im;
};

inline ComplexTerm operator+(ComplexTerm a, ComplexTerm b) { return {a.re + b.re, a.im + b.im}; }
inline ComplexTerm operator-(ComplexTerm a, ComplexTerm b) { return {a.re - b.re, a.im - b.im}; }
/// sum + a b, in an order in which each product can fuse with an addition.
ComplexTerm add_product(ComplexTerm sum, ComplexTerm a, ComplexTerm b);

/// The number at a place in the cell's row of the first argument, or 0 beyond that.
ComplexTerm read_complex(KernelWriter& writer, Term place, bool in_range = false);
/// The same in the second argument, which is a `table_of`.
ComplexTerm read_table(KernelWriter& writer, Term place, bool in_range = false);
void emit_complex(KernelWriter& writer, ComplexTerm value);

/// The cells of a stage that gives these rows another length.
Shape with_length(const Tensor& rows, std::int64_t length);

using Root = std::complex<double>;

/// exp(2 pi i turns / period), which is exact on the axes. A device's own `sin` and `cos` are too coarse for this.
Root root_of_unity(std::int64_t turns, std::int64_t period);
/// In the type, and for the device, of these rows.
Tensor table_of(std::span<const Root> numbers, const Tensor& rows);

}  // namespace polykern::core::ops
