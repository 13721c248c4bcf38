// An operation's kernel while it is being written, for the types and sizes of one signature.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ir/builder.hpp"
#include "ir/frontend/signature.hpp"
#include "ir/term.hpp"

namespace polykern::core::ops {

using ir::Element;
using ir::Term;
using ir::Type;
using Terms = std::vector<Term>;

/// A variable of a cell or an invocation.
class SlotVariable {
 public:
  explicit SlotVariable(Term initial);

  [[nodiscard]] Term get() const { return like_.with(like_.builder->load(slot_)); }
  void set(Term value) const { like_.builder->store(slot_, value.value); }
  [[nodiscard]] std::uint32_t slot() const { return slot_; }

 private:
  Term like_;
  std::uint32_t slot_;
};

/// A private array starts as zeros. Out of range, both kinds give 0 and take nothing.
class SlotArray {
 public:
  SlotArray(ir::Builder& builder, const ir::Slot& slot) : builder_(&builder), slot_(builder.add_slot(slot)) {}

  [[nodiscard]] Term get(Term index) const { return index.with(builder_->load(slot_, index.value)); }
  void set(Term index, Term value) const { builder_->store(slot_, index.value, value.value); }

 private:
  ir::Builder* builder_;
  std::uint32_t slot_;
};

/// Tensors and numbers go by their place among the call's arguments. Indices and sizes are i32.
class KernelWriter {
 public:
  explicit KernelWriter(const ir::Signature& signature);
  ir::Kernel finish() &&;

  ir::Builder& builder() { return builder_; }
  Term term(ir::Value value) { return {.builder = &builder_, .value = value}; }
  Term constant(Type type, double value) { return term(builder_.constant(type, value)); }
  Term whole(double value) { return constant(Type::i32, value); }
  Term cell(std::uint32_t axis) { return term(builder_.cell(axis)); }
  Term grid(std::uint32_t axis) { return term(builder_.grid(axis)); }

  [[nodiscard]] std::size_t arguments() const { return places_.size(); }
  [[nodiscard]] bool is_number(std::size_t argument) const;
  [[nodiscard]] Element element(std::size_t tensor) const { return input(tensor).element; }
  [[nodiscard]] std::size_t rank(std::size_t tensor) const { return input(tensor).shape.size(); }
  Term length(std::size_t tensor, std::size_t axis) { return term(builder_.length(places_[tensor], axis)); }
  Term number(std::size_t argument) { return term(builder_.scalar(places_[argument])); }
  /// Out of range it gives 0, unless the caller vouches that it is `in_range`.
  Term read(std::size_t tensor, const Terms& indices, bool in_range = false);
  /// A number as it is, or a tensor's element, with its axes matched to the last of `indices` as NumPy does.
  Term broadcast(std::size_t argument, std::span<const Term> indices);
  /// The indices, with 0 on the axes that `repeats_of` gave.
  Terms repeating(std::span<const Term> indices, std::uint8_t repeats);
  /// Where the cell lies on the last axes of the results, outermost first.
  Terms indices(std::size_t axes);
  /// These three are for a tensor that the kernel changes, which it cannot `read`.
  Term load(std::size_t tensor, const Terms& indices);
  void store(std::size_t tensor, const Terms& indices, Term value);
  void add_atomically(std::size_t tensor, const Terms& indices, Term amount);

  /// If the condition fails in any cell, the results are the error that `RoutineCall::problem` names. Unless the
  /// ranges of the numbers prove that it holds, the call has to wait for the device.
  void require(Term condition);

  /// Adds an output, of which this is the cell's element.
  void emit(Element element, Term value);
  /// The same for an output with one more axis, along which the cell has these components.
  void emit_components(Element element, const Terms& values);

  void if_(Term condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  void for_(Term begin, Term end, const std::function<void(Term counter)>& body);
  /// The first place from `begin` to `end` where `before` does not hold. It holds for all places before that one, and
  /// is asked only about those in the range.
  Term bisect(Term begin, Term end, const std::function<Term(Term place)>& before);

 private:
  [[nodiscard]] const ir::Input& input(std::size_t tensor) const;

  const ir::Signature& signature_;
  ir::Builder builder_;
  std::vector<std::uint32_t> places_;  ///< Each argument's among the inputs or the scalars.
};

}  // namespace polykern::core::ops
