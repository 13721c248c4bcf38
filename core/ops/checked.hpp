// Sums and products in a type that holds every answer, or else with a check for overflow.
#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ops/common/runner.hpp"

namespace polykern::core::ops {

/// How sums and products of the operands are computed.
struct ResultArithmetic {
  /// `most` bounds every value on the way, and is NaN unless all operands are whole.
  ResultArithmetic(std::span<const Argument> operands, double most);

  [[nodiscard]] RoutineCall call(const Shape& cells, std::vector<Argument> arguments) const {
    return {cells, std::move(arguments), checked ? 2U : 1U, value_type(result)};
  }

  /// For whole operands, the first of f32, i32 and i64 that holds every answer.
  ir::Element result;
  /// Even i64 may not, so the kernel's second output says where it overflowed.
  bool checked = false;
};

/// A number in the type of the result. In i64 it may wrap, so f32 estimates go along, which show when it has.
struct CheckedTerm {
  static CheckedTerm of(Term x, ir::Element result);
  /// Adds the outputs that `ResultArithmetic` calls for. `steps` counts the operations that led here.
  void emit(KernelWriter& writer, const ResultArithmetic& arithmetic, Term steps) const;

  Term value;
  Term estimate;
  Term size;  ///< What the estimate would be without signs, which bounds its error.
};

CheckedTerm operator+(const CheckedTerm& a, const CheckedTerm& b);
CheckedTerm operator*(const CheckedTerm& a, const CheckedTerm& b);

/// The first of a kernel's outputs. If it was checked, it waits, and throws `InvalidError` if it overflowed.
Tensor checked_result(std::string_view operation, const std::vector<Tensor>& outputs);

}  // namespace polykern::core::ops
