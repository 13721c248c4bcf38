#include "core/ops/common/kernel_writer.hpp"

#include <utility>

namespace polykern::core::ops {
namespace {

std::vector<ir::Value> values_of(const Terms& terms) {
  std::vector<ir::Value> values;
  values.reserve(terms.size());
  for (const Term& term : terms) values.push_back(term.value);
  return values;
}

}  // namespace

SlotVariable::SlotVariable(Term initial) : like_(initial), slot_(initial.builder->add_slot({initial.type()})) {
  set(initial);
}

KernelWriter::KernelWriter(const ir::Signature& signature) : signature_(signature), builder_(signature.outline()) {
  const auto add = [&](auto& list, const auto& entry) {
    places_.push_back(static_cast<std::uint32_t>(list.size()));
    list.push_back(entry);
  };
  for (const ir::ArgumentType& argument : signature.arguments) {
    if (const auto* tensor = std::get_if<ir::TensorType>(&argument)) {
      add(builder_.outline().inputs, tensor->input);
    } else {
      add(builder_.outline().scalars, std::get<ir::Scalar>(argument));
    }
  }
  for (const ir::Bounds size : signature.folded) builder_.outline().scalars.push_back({Type::i32, size});
}

ir::Kernel KernelWriter::finish() && { return std::move(builder_).finish(); }

const ir::Input& KernelWriter::input(std::size_t tensor) const {
  return std::get<ir::TensorType>(signature_.arguments[tensor]).input;
}

bool KernelWriter::is_number(std::size_t argument) const {
  return std::holds_alternative<ir::Scalar>(signature_.arguments[argument]);
}

Term KernelWriter::read(std::size_t tensor, const Terms& indices, bool in_range) {
  return term(
      builder_.read(places_[tensor], values_of(indices), in_range ? ir::Indices::in_range : ir::Indices::checked));
}

Term KernelWriter::broadcast(std::size_t argument, std::span<const Term> indices) {
  if (is_number(argument)) return number(argument);
  Terms own;
  for (const Term index : indices.last(rank(argument))) {
    // A product, in place of a choice, keeps the index linear where the length is known only at launch.
    own.push_back(index * select(equal(length(argument, own.size()), 1), whole(0), 1));
  }
  return read(argument, own, true);
}

Terms KernelWriter::repeating(std::span<const Term> indices, std::uint8_t repeats) {
  Terms own(indices.begin(), indices.end());
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    if (((repeats >> axis) & 1U) != 0) own[own.size() - 1 - axis] = whole(0);
  }
  return own;
}

Terms KernelWriter::indices(std::size_t axes) {
  Terms all{cell(0), cell(1), cell(2)};
  auto scalar = static_cast<std::uint32_t>(builder_.outline().scalars.size());
  for (std::size_t axis = 0; axis < signature_.folded.size(); ++axis) {
    const Term size = term(builder_.scalar(--scalar));
    all.push_back(std::exchange(all.back(), all.back() % size) / size);
  }
  return {all.rend() - static_cast<std::ptrdiff_t>(axes), all.rend()};
}

Term KernelWriter::load(std::size_t tensor, const Terms& indices) {
  return term(builder_.atomic(ir::Atomic::load, places_[tensor], values_of(indices)));
}

void KernelWriter::store(std::size_t tensor, const Terms& indices, Term value) {
  builder_.atomic(ir::Atomic::store, places_[tensor], values_of(indices), {value.value});
}

void KernelWriter::add_atomically(std::size_t tensor, const Terms& indices, Term amount) {
  builder_.atomic(ir::Atomic::add, places_[tensor], values_of(indices), {amount.value});
}

void KernelWriter::require(Term condition) {
  if_(!condition, [&] { builder_.fail(ir::Failure::mistake); });
}

void KernelWriter::emit(Element element, Term value) {
  std::vector<ir::Output>& outputs = builder_.outline().outputs;
  outputs.push_back({element});
  builder_.emit(static_cast<std::uint32_t>(outputs.size() - 1), 0, value.value);
}

void KernelWriter::emit_components(Element element, const Terms& values) {
  std::vector<ir::Output>& outputs = builder_.outline().outputs;
  outputs.push_back({element, {static_cast<std::uint32_t>(values.size())}});
  for (std::uint32_t component = 0; const Term& value : values)
    builder_.emit(static_cast<std::uint32_t>(outputs.size() - 1), component++, value.value);
}

void KernelWriter::if_(Term condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  builder_.if_(condition.value, then, otherwise);
}

void KernelWriter::for_(Term begin, Term end, const std::function<void(Term)>& body) {
  builder_.for_(begin.value, end.value, 1, [&](ir::Value counter, ir::Label) { body(term(counter)); });
}

Term KernelWriter::bisect(Term begin, Term end, const std::function<Term(Term)>& before) {
  const SlotVariable low(begin);
  const SlotVariable high(end);
  // Counted, so that a fragment shader knows a bound. No range has 2^31 places.
  builder_.for_(builder_.i32(0), builder_.i32(31), 1, [&](ir::Value, ir::Label label) {
    const Term first = low.get();
    const Term last = high.get();
    if_(first >= last, [&] { builder_.break_(label); });
    const Term middle = first + ((last - first) >> 1);
    const Term goes_on = before(middle);
    low.set(select(goes_on, middle + 1, first));
    high.set(select(goes_on, last, middle));
  });
  return low.get();
}

}  // namespace polykern::core::ops
