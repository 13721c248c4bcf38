#include "ir/js/lower/flat_reads.hpp"

#include <algorithm>
#include <utility>

namespace polykern::ir::js {
namespace {

bool is_resampled(const TensorView& view) {
  return std::ranges::any_of(view.sampling, [](Sampling axis) { return axis.edge != Edge::zero || axis.linear; });
}

}  // namespace

std::size_t FlatReads::axes_left(const TensorView& view) const {
  return builder_.outline().inputs[view.input].shape.size() - view.indices.size();
}

Term FlatReads::size(const TensorView& view, std::size_t axis) {
  return term(builder_, builder_.length(view.input, axis)).to(Type::number);
}

bool FlatReads::is_short(const JsValue& value, std::size_t cell_axes) const {
  if (!enabled_) return false;
  if (const auto* choice = value.as<ArrayChoice>())
    return std::ranges::any_of(choice->options, [&](const JsValue& option) { return is_short(option, cell_axes); });
  const auto* view = value.as<TensorView>();
  return view != nullptr && !view->indices.empty() && !is_resampled(*view) &&
         axes_left(*view) > std::max(cell_axes, arrays_.source_of(*view).type.cell.size());
}

bool FlatReads::is_plain(const JsValue& array) const {
  const auto* view = array.as<TensorView>();
  return !enabled_ || view == nullptr || (axes_left(*view) == 1 && !view->surplus && !runs_on(*view));
}

bool FlatReads::runs_on(const TensorView& row) const {
  return arrays_.source_of(row).type.flat && !row.indices.empty() && axes_left(row) == 1 && !is_resampled(row);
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
    cell = arrays_.source_of(*view).type.cell;
    const Value surplus = std::exchange(view->surplus, {});
    const auto whole = [&] { return term(builder_, index).apply(Op::trunc); };
    const std::size_t left = axes_left(*view);
    const bool takes_more = left > cell.size() && !arrays_.source_of(*view).writable;
    if (takes_more && read.indices_after >= left - (surplus ? cell.size() : 0)) {
      // It belongs to an axis of size 1 before the array's own.
      view->surplus = surplus ? (whole() + term(builder_, surplus)).value : whole().value;
      return array;
    }
    if (surplus) index = (whole() + term(builder_, surplus) * size(*view, view->indices.size())).value;
    // After `const pixel = image[i]`, the `pixel[0]` is a component, though `row[x]` would be a pixel.
    const bool is_component =
        read.syntax == Syntax::member || (arrays_.source_of(*view).type.texels && read.indices_after == 0 &&
                                          read[0].syntax != Syntax::index && read[1].syntax == Syntax::number);
    if (!cell.empty() && is_component) array = completed(std::move(array));
  }
  const auto* row = array.as<TensorView>();
  JsValue found = row != nullptr && runs_on(*row) ? element_of_input(*row, index) : arrays_.element(array, index);
  if (is_short(found)) {
    found.defined = array.defined;  // Its index may well be beyond the rows.
  } else {
    note_array(array);
  }
  return read.indices_after == 0 ? copied(std::move(found), cell) : found;
}

// Where ranges show that the indices are within their axes, only the plain read is left for the optimiser to see.
JsValue FlatReads::element_of_input(const TensorView& row, Value index) {
  TensorView whole = row;
  whole.indices.push_back(builder_.apply(Op::trunc, {index}));
  Term plain = term(builder_, builder_.boolean(true));
  for (std::size_t axis = 1; axis < whole.indices.size(); ++axis)
    plain = plain & term(builder_, operators_.is_index(whole.indices[axis], size(whole, axis).value));
  const std::uint32_t number = builder_.add_slot({.type = Type::number});
  const std::uint32_t absent = builder_.add_slot({.type = Type::boolean});
  const auto keep = [&](const JsValue& element) {
    builder_.store(number, element.as<Primitive>()->value);
    builder_.store(absent, operators_.is_absent(*element.as<Primitive>()));
  };
  builder_.if_(plain.value, [&] { keep(arrays_.element({row}, index)); }, [&] { keep(cell_at_offset(whole, 0)); });
  return {Primitive{
      .value = builder_.load(number), .tag = operators_.tag(TypeTag::number), .absent = builder_.load(absent)}};
}

JsValue FlatReads::completed(JsValue value, std::size_t cell_axes) {
  if (!is_short(value, cell_axes)) return value;
  JsValue cell;
  if (auto* choice = std::get_if<ArrayChoice>(&value.form)) {
    for (JsValue& option : choice->options) option = completed(std::move(option), cell_axes);
    cell = arrays_.choose(choice->selector, std::move(choice->options));
  } else {
    const TensorView& view = *value.as<TensorView>();
    cell = cell_at_offset(view, std::max(cell_axes, arrays_.source_of(view).type.cell.size()));
  }
  const auto* number = cell.as<Primitive>();
  if (number != nullptr && value.defined) return {operators_.select(value.defined, *number, operators_.undefined())};
  cell.defined = value.defined;
  return cell;
}

Term FlatReads::offset_of(const TensorView& view, std::size_t axes) {
  const std::size_t missing = axes - view.indices.size();
  Term offset;
  for (std::size_t axis = 0; axis < view.indices.size(); ++axis) {
    Term given = term(builder_, view.indices[axis]);
    if (view.sampling.at(axis).from_end) given = size(view, axis) - 1 - given;
    offset = axis == 0 ? given : offset * size(view, missing + axis) + given;
  }
  return offset;
}

// The offset is checked once and then held within the array, so that its digits need no check of their own. They then
// add up to it again when the access is flattened, and no division is left.
JsValue FlatReads::cell_at_offset(const TensorView& view, std::size_t cell_axes) {
  const std::vector<Bounds> shape = builder_.outline().inputs[view.input].shape;
  const std::size_t axes = shape.size() - cell_axes;
  Term count = term(builder_, operators_.literal(1));
  double most = 1;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    count = count * size(view, axis);
    most *= static_cast<double>(shape[axis].high);
  }
  Term offset = offset_of(view, axes);
  const Term inside = term(builder_, operators_.is_index(offset.value, count.value));
  const bool narrow = most <= INT32_MAX;
  const auto bits = [&](Term number) { return term(builder_, operators_.int32(number.value)).to(Type::u32); };
  if (narrow) offset = lesser(bits(offset), bits(count - 1));

  std::vector<Term> indices(axes);
  for (std::size_t axis = axes - 1; axis > 0; --axis) {
    const Term length = narrow ? bits(size(view, axis)) : size(view, axis);
    indices[axis] = (offset % length).to(Type::number);
    offset = narrow ? offset / length : (offset / length).apply(Op::trunc);
  }
  indices.front() = offset.to(Type::number);
  // A vector is read later, and `debug` must see a read that is out of range.
  if (cell_axes > 0 || builder_.outline().report_out_of_range) indices.front() = select(inside, indices.front(), -1);

  JsValue cell{TensorView{.input = view.input, .sampling = view.sampling}};
  for (const Term index : indices) cell = arrays_.element(cell, index.value);
  return cell_axes > 0 ? cell : JsValue{operators_.select(inside.value, *cell.as<Primitive>(), operators_.absent())};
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
  JsValue copy = arrays_.locals().gather(arrays_.elements(value));
  if (facts_.tracks_absence() || value.defined) copy.defined = arrays_.exists(value);
  return copy;
}

}  // namespace polykern::ir::js
