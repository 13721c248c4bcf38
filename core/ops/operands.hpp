// What the arithmetic operations know of their operands before they run, and the type that a result therefore has.
#pragma once

#include <polykern/argument.hpp>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/buckets.hpp"
#include "core/ops/runner.hpp"
#include "core/ops/shapes.hpp"

namespace polykern::core::ops {

/// Nothing for a tensor of floats or a fraction. A pipeline's own number has the range that a replay may give it.
std::optional<WholeRange> whole_range(const Argument& operand);

/// The greatest size of a whole operand, and at least 1. NaN for any other.
double whole_size(const Argument& operand);

/// f64 if a tensor is, and otherwise f32.
ir::Element real_for(std::span<const Argument> operands);

/// Checks that all operands from `first` on can be broadcast to the shape. A whole number beyond 2^53, which no
/// kernel takes as a number, becomes a tensor.
std::vector<Argument> fitted(std::string_view operation, std::vector<Argument> operands, std::size_t first,
                             const Shape& shape);

/// How sums and products of the operands are computed.
struct Arithmetic {
  /// `most` bounds every value on the way, and is NaN unless all operands are whole.
  Arithmetic(std::span<const Argument> operands, double most);

  [[nodiscard]] Job job(const Shape& cells, const std::vector<Argument>& arguments) const {
    return {cells, arguments, checked ? 2U : 1U, value_type(result)};
  }

  /// For whole operands, the first of f32, i32 and i64 that holds every answer.
  ir::Element result;
  /// Even i64 may not, so the kernel's second output says where it overflowed.
  bool checked = false;
};

/// A number in the type of the result. In i64 it may wrap, so f32 estimates go along, which show when it has.
struct Tracked {
  static Tracked of(Term x, ir::Element result);
  /// Adds the outputs that `Arithmetic` calls for. `steps` counts the operations that led here.
  void emit(Draft& draft, const Arithmetic& arithmetic, Term steps) const;

  Term value;
  Term estimate;
  Term size;  ///< What the estimate would be without signs, which bounds its error.
};

Tracked operator+(const Tracked& a, const Tracked& b);
Tracked operator*(const Tracked& a, const Tracked& b);

/// The first of a kernel's outputs. If it was checked, it waits, and throws `InvalidError` if it overflowed.
Tensor result_from(std::string_view operation, const std::vector<Tensor>& outputs);

}  // namespace polykern::core::ops
