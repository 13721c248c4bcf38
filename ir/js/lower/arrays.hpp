// What can be done with any array: a tensor, a local array, a tuple, or a choice among these.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/builder.hpp"
#include "ir/js/lower/local_arrays.hpp"
#include "ir/js/lower/operators.hpp"
#include "ir/js/lower/term.hpp"

namespace polykern::ir::js {

/// What the language knows of a kernel's input, beyond its type and shape.
struct TensorSource {
  std::string description{};  ///< "the argument `a`".
  bool image = false;
  bool writable = false;
};

/// Each function throws `Problem`, at the builder's position, for what a kernel cannot do.
class Arrays {
 public:
  Arrays(Builder& builder, Operators& operators, Knowledge& knowledge)
      : builder_(builder), operators_(operators), knowledge_(knowledge), locals_(builder, operators, knowledge) {}

  /// Adds an input to the kernel. A tensor of rank 0 is a number.
  Term add_tensor(const Input& input, TensorSource source);

  /// False for a variable that is undefined, and for a row that its array does not have.
  Value exists(const Term& array);
  Value length(const Term& array);
  /// The length, where the language needs it at compile time.
  std::uint32_t fixed_length(const Term& array);
  Term element(const Term& array, Value index);
  std::vector<Term> elements(const Term& array);
  void assign(const Term& array, Value index, const Term& value);
  /// Does an atomic to an element of a writable tensor's row, with numbers that it converts to the element's type.
  /// Gives what `Builder::atomic` does.
  Value change(Atomic what, const TensorView& row, Value index, std::span<const Value> numbers);
  /// The same value, out of the reach of later assignments.
  Term pin(Term term);

  /// Appends a result's numbers to `numbers` in row-major order, and gives its shape.
  std::vector<std::uint32_t> flatten(const Term& term, std::vector<Primitive>& numbers);

  [[nodiscard]] const TensorSource& source_of(const TensorView& view) const { return sources_[view.input]; }
  LocalArrays& locals() { return locals_; }

 private:
  Term element_of(const Term& array, Value index);
  Value is_in_range(const TensorView& view);
  Term tensor_element(TensorView view, Value index);
  Term tensor_term(TensorView view);
  Term choose(Value selector, std::vector<Term> options);
  Value is_option(Value selector, std::size_t option);

  Builder& builder_;
  Operators& operators_;
  Knowledge& knowledge_;
  LocalArrays locals_;
  std::vector<TensorSource> sources_;
};

}  // namespace polykern::ir::js
