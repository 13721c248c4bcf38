#include "ir/js/lower/flat_reads.hpp"

#include <algorithm>
#include <utility>

namespace polykern::ir::js {

std::size_t FlatReads::axes_left(const TensorView& view) const {
  return builder_.outline().inputs[view.input].shape.size() - view.indices.size();
}

Value FlatReads::size(const TensorView& view, std::size_t axis) {
  return builder_.convert(Type::number, builder_.length(view.input, axis));
}

bool FlatReads::is_short(const JsValue& value, std::size_t cell_axes) const {
  if (!enabled_) return false;
  if (const auto* choice = value.as<ArrayChoice>())
    return std::ranges::any_of(choice->options, [&](const JsValue& option) { return is_short(option, cell_axes); });
  const auto* view = value.as<TensorView>();
  const auto resamples = [](Sampling axis) { return axis.edge != Edge::zero || axis.linear; };
  return view != nullptr && !view->indices.empty() && std::ranges::none_of(view->sampling, resamples) &&
         axes_left(*view) > std::max(cell_axes, arrays_.source_of(*view).cell.size());
}

bool FlatReads::is_plain(const JsValue& array) const {
  const auto* view = array.as<TensorView>();
  return !enabled_ || view == nullptr || (axes_left(*view) == 1 && !view->surplus);
}

void FlatReads::note_array(const JsValue& value) {
  if (!is_short(value)) return;
  if (const auto* view = value.as<TensorView>()) return facts_.note_rows_used(view->input);
  for (const JsValue& option : value.as<ArrayChoice>()->options) note_array(option);
}

bool FlatReads::rows_are_used(const JsValue& value) {
  if (const auto* view = value.as<TensorView>()) return facts_.uses_rows(view->input);
  const auto* choice = value.as<ArrayChoice>();
  return choice != nullptr &&
         std::ranges::any_of(choice->options, [&](const JsValue& option) { return rows_are_used(option); });
}

JsValue FlatReads::element(JsValue array, Value index, const Node& read) {
  if (!enabled_) return arrays_.element(array, index);
  std::vector<std::uint32_t> cell;
  if (auto* view = std::get_if<TensorView>(&array.form)) {
    cell = arrays_.source_of(*view).cell;
    const Value surplus = std::exchange(view->surplus, {});
    const auto whole = [&] { return term(builder_, index).apply(Op::trunc); };
    if (read.indices_after >= axes_left(*view) - (surplus ? cell.size() : 0) && axes_left(*view) > cell.size()) {
      // It belongs to an axis of size 1 before the array's own.
      view->surplus = surplus ? (whole() + term(builder_, surplus)).value : whole().value;
      return array;
    }
    if (surplus) index = (whole() + term(builder_, surplus) * term(builder_, arrays_.length(array))).value;
    // After `const pixel = image[i]`, the `pixel[0]` is a component, though `row[x]` would be a pixel.
    const bool alone = read.syntax == Syntax::member || (read.indices_after == 0 && read[0].syntax != Syntax::index);
    if (!cell.empty() && alone && operators_.known(index)) array = completed(std::move(array));
  }
  note_array(array);
  JsValue found = arrays_.element(array, index);
  // Its index may well be beyond the rows.
  if (is_short(found)) found.defined = array.defined;
  return read.indices_after == 0 ? copied(std::move(found), cell) : found;
}

JsValue FlatReads::completed(JsValue value, std::size_t cell_axes) {
  if (!is_short(value, cell_axes)) return value;
  JsValue cell;
  if (auto* choice = std::get_if<ArrayChoice>(&value.form)) {
    for (JsValue& option : choice->options) option = completed(std::move(option), cell_axes);
    cell = arrays_.choose(choice->selector, std::move(choice->options));
  } else {
    const TensorView& view = *value.as<TensorView>();
    cell = cell_at_offset(view, std::max(cell_axes, arrays_.source_of(view).cell.size()));
  }
  const auto* number = cell.as<Primitive>();
  if (number != nullptr && value.defined) return {operators_.select(value.defined, *number, operators_.undefined())};
  cell.defined = value.defined;
  return cell;
}

// Where ranges allow, the quotients become 0 and the remainder the index itself. Otherwise they make up the offset
// again when the access is flattened.
JsValue FlatReads::cell_at_offset(const TensorView& view, std::size_t cell_axes) {
  const std::size_t missing = axes_left(view) - cell_axes;
  std::vector<Value> indices(missing + view.indices.size());
  Term offset;
  for (std::size_t axis = 0; axis < view.indices.size(); ++axis) {
    Term given = term(builder_, view.indices[axis]);
    if (view.sampling.at(axis).from_end) given = term(builder_, size(view, axis)) - 1 - given;
    offset = axis == 0 ? given : offset * term(builder_, size(view, missing + axis)) + given;
  }
  for (std::size_t axis = indices.size() - 1; axis > 0; --axis) {
    const Term length = term(builder_, size(view, axis));
    indices[axis] = (offset % length).value;
    offset = (offset / length).apply(Op::trunc);
  }
  indices.front() = offset.value;
  JsValue cell{TensorView{.input = view.input, .sampling = view.sampling}};
  for (const Value index : indices) cell = arrays_.element(cell, index);
  return cell;
}

JsValue FlatReads::tested(JsValue value) {
  return is_short(value) && !rows_are_used(value) ? completed(std::move(value)) : value;
}

JsValue FlatReads::as_declared(JsValue value, const DeclaredType& type) {
  if (!type.cell.empty()) return copied(completed(std::move(value), type.cell.size()), type.cell);
  if (!type.integer) return value;
  value = completed(std::move(value));
  if (auto* number = std::get_if<Primitive>(&value.form); number != nullptr && number->value.type == Type::number) {
    // An integer has no -0.
    number->value = (term(builder_, number->value).apply(Op::trunc) + 0).value;
    number->truth = {};
  }
  return value;
}

// A vector is a value in GLSL, so a kernel may change the one that it has read.
JsValue FlatReads::copied(JsValue value, std::span<const std::uint32_t> cell) {
  const auto* view = value.as<TensorView>();
  if (view == nullptr || cell.size() != 1 || axes_left(*view) != 1 || arrays_.source_of(*view).writable ||
      !builder_.outline().inputs[view->input].shape.back().contains(Bounds::exactly(cell.front()))) {
    facts_.next_alias_set();  // Alias sets go by the order in which they are asked for, so every path asks.
    return value;
  }
  std::vector<JsValue> components(cell.front());
  for (double index = 0; JsValue & component : components)
    component = arrays_.element(value, operators_.literal(index++));
  JsValue copy = arrays_.locals().gather(std::move(components));
  if (facts_.tracks_absence() || value.defined) copy.defined = arrays_.exists(value);
  return copy;
}

}  // namespace polykern::ir::js
