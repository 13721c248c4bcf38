// gpu.js reads an array at the offset `x + width * (y + height * z)`, whatever the number of indices. A *short read*
// has too few of them. It stays a row, as in JavaScript, until something needs it to be a cell.
//
//   a[i] * 2         =>      a[i / width][i % width] * 2         (a has two axes)
//   a[y][x]          =>      a[x + width * y]                    (a has one)
//   a[0][i]          =>      a[i / width][i % width]             (a is an `Input` with two axes)
#pragma once

#include "ir/js/lower/arrays.hpp"

namespace polykern::ir::js {

/// Outside the dialect of gpu.js, every function leaves a value as JavaScript has it.
class FlatReads {
 public:
  FlatReads(Builder& builder, Operators& operators, Arrays& arrays, Facts& facts, bool enabled)
      : builder_(builder), operators_(operators), arrays_(arrays), facts_(facts), enabled_(enabled) {}

  /// `read` is the index or the member that asks for it.
  JsValue element(JsValue array, Value index, const Node& read);
  /// Whether an index into it is sure to mean what it does in JavaScript.
  [[nodiscard]] bool is_plain(const JsValue& array) const;
  /// Says that a value is used as an array.
  void note_array(const JsValue& value);

  [[nodiscard]] bool is_short(const JsValue& value) const { return is_short(value, 0); }
  /// The cell that a short read means. It has at least `cell_axes` axes.
  JsValue completed(JsValue value, std::size_t cell_axes = 0);
  /// The same for a condition, which asks whether a row exists if the kernel uses that array's rows.
  JsValue tested(JsValue value);
  JsValue as_declared(JsValue value, const DeclaredType& type);

 private:
  [[nodiscard]] bool is_short(const JsValue& value, std::size_t cell_axes) const;
  [[nodiscard]] std::size_t axes_left(const TensorView& view) const;
  /// Whether an index past the end of this row goes on into the next one.
  [[nodiscard]] bool runs_on(const TensorView& row) const;
  [[nodiscard]] bool rows_are_used(const JsValue& value);
  Term size(const TensorView& view, std::size_t axis);
  /// Where its indices lead if they are the last of the first `axes`.
  Term offset_of(const TensorView& view, std::size_t axes);
  JsValue element_of_input(const TensorView& row, Value index);
  JsValue cell_at_offset(const TensorView& view, std::size_t cell_axes);
  JsValue copied(JsValue value, std::span<const std::uint32_t> cell);

  Builder& builder_;
  Operators& operators_;
  Arrays& arrays_;
  Facts& facts_;
  bool enabled_;
};

}  // namespace polykern::ir::js
