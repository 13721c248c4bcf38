// An element-wise operation is a formula for one cell, and a rule for its types. This runs one on broadcast operands.
#pragma once

#include <polykern/argument.hpp>

#include <span>
#include <string_view>
#include <vector>

#include "core/ops/common/kernel_writer.hpp"

namespace polykern::core::ops {

/// The types of one call of a formula.
struct Types {
  /// What it computes in.
  DType common = DType::f32;
  DType result = common;
  /// No type holds both operands, so they are to be taken as they are, with a number in f64.
  bool apart = false;
};

/// The operands' elements in one cell.
class Operands {
 public:
  Operands(KernelWriter& writer, Types given, Terms terms) : types(given), writer_(writer), terms_(std::move(terms)) {}

  /// In the common type.
  Term operator[](std::size_t operand) const { return own(operand).to(value_type(element_of(types.common))); }
  /// In the type that it came in. A boolean is 0 or 1.
  [[nodiscard]] Term own(std::size_t operand) const { return terms_[operand]; }
  [[nodiscard]] Term truth(std::size_t operand) const { return unequal(own(operand), 0); }
  [[nodiscard]] bool are_real() const;
  /// Makes the result an error if the condition fails in any cell.
  void require(Term condition) const { writer_.require(condition); }

  Types types;

 private:
  KernelWriter& writer_;
  Terms terms_;
};

/// Finds the types of a call. Throws `InvalidError`.
using Typing = Types (*)(std::string_view operation, std::span<const Argument> operands);

/// Computes in floats, whatever the operands are.
Types as_reals(std::string_view operation, std::span<const Argument> operands);
/// Computes in the operands' common type.
Types as_given(std::string_view operation, std::span<const Argument> operands);
/// The same, with at least 32 bits.
Types as_widened(std::string_view operation, std::span<const Argument> operands);

/// The same as another rule, but it refuses floats.
void require_integers(std::string_view operation, const Types& types);
template <Typing Rule>
Types without_reals(std::string_view operation, std::span<const Argument> operands) {
  const Types types = Rule(operation, operands);
  require_integers(operation, types);
  return types;
}

struct Formula {
  Typing typing = nullptr;
  /// Gives a value of the result's type, or a boolean.
  Term (*compute)(const Operands&) = nullptr;
  /// What has gone wrong if a requirement fails, with `{}` for the result's type.
  std::string_view problem{};
  /// By default it is that of the function which makes the formula.
  const char* name = __builtin_FUNCTION();
};

/// The formula of one of the IR's operations.
template <ir::Op Operation>
Term unary(const Operands& x) {
  return x[0].apply(Operation);
}
template <ir::Op Operation>
Term binary(const Operands& x) {
  return ir::binary(Operation, x[0], x[1]);
}

/// `types` replaces the formula's rule.
Tensor evaluate(const Formula& formula, std::vector<Argument> operands, const Types* types = nullptr);

/// `x = evaluate(formula, {x, y})`, in the memory of `x` if nothing else could see that.
Tensor& update(const Formula& formula, Tensor& x, const Argument& y);

}  // namespace polykern::core::ops
