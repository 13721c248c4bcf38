// What can be done with any array: a tensor, a local array, a tuple, or a choice among these.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ir/builder.hpp"
#include "ir/js/lower/js_value.hpp"
#include "ir/js/lower/local_arrays.hpp"
#include "ir/js/lower/operators.hpp"

namespace polykern::ir::js {

/// What the language knows of a kernel's input, beyond its type and shape.
struct TensorSource {
  std::string description{};  ///< "the argument `a`".
  bool image = false;
  bool writable = false;
  DeclaredType type{};  ///< It counts only for gpu.js.
};

/// Each function throws `Problem`, at the builder's position, for what a kernel cannot do.
class Arrays {
 public:
  Arrays(Builder& builder, Operators& operators, Facts& facts)
      : builder_(builder), operators_(operators), facts_(facts), locals_(builder, operators, facts) {}

  /// Adds an input to the kernel. A tensor of rank 0 is a number.
  JsValue add_tensor(const Input& input, TensorSource source);

  /// False for a variable that is undefined, and for a row that its array does not have.
  Value exists(const JsValue& array);
  Value length(const JsValue& array);
  /// The length, where the language needs it at compile time.
  std::uint32_t fixed_length(const JsValue& array);
  JsValue element(const JsValue& array, Value index);
  /// Whether `element` would find one.
  Value has_element(const JsValue& array, Value index);
  /// The same tensor, with `change` made to the sampling of each axis that has no index yet.
  JsValue resampled(JsValue array, const std::function<void(Sampling&)>& change);
  std::vector<JsValue> elements(const JsValue& array);
  void assign(const JsValue& array, Value index, const JsValue& value);
  /// Does an atomic to an element of a writable tensor's row, with numbers that it converts to the element's type.
  /// Gives what `Builder::atomic` does.
  Value change(Atomic what, const TensorView& row, Value index, std::span<const Value> numbers);
  /// The option that a number picks.
  JsValue choose(Value selector, std::vector<JsValue> options);
  /// Calls `body` for each option, in a branch that runs if that is the one picked.
  void branch_on(const ArrayChoice& choice, const std::function<void(const JsValue&)>& body);
  /// The same value, out of the reach of later assignments.
  JsValue pin(JsValue value);

  /// Appends a result's numbers to `numbers` in row-major order, and gives its shape.
  std::vector<std::uint32_t> flatten(const JsValue& value, std::vector<Primitive>& numbers);

  [[nodiscard]] const TensorSource& source_of(const TensorView& view) const { return sources_[view.input]; }
  LocalArrays& locals() { return locals_; }

 private:
  JsValue element_of(const JsValue& array, Value index);
  Value is_in_range(const TensorView& view);
  TensorView indexed(TensorView view, Value index);
  JsValue tensor_value(TensorView view);
  Value interpolated(const TensorView& view);
  Value stored_element(std::uint32_t input, const std::vector<Value>& indices);
  [[nodiscard]] Type fraction_type() const { return builder_.outline().doubles ? Type::f64 : Type::f32; }
  Value is_option(Value selector, std::size_t option);

  Builder& builder_;
  Operators& operators_;
  Facts& facts_;
  LocalArrays locals_;
  std::vector<TensorSource> sources_;
};

}  // namespace polykern::ir::js
