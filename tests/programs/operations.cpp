#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tests/programs/draft.hpp"
#include "tests/programs/stages.hpp"

namespace polykern::programs {
namespace {

using Tensors = std::vector<Tensor>;

Id operate(Builder& builder, std::string name, const std::vector<Id>& tensors, Value result, Operation operation) {
  Step step{.text = std::move(name), .operation = std::move(operation), .results = {builder.add(std::move(result))}};
  for (const Id tensor : tensors) step.operands.push_back({.value = tensor});
  return builder.program.steps.emplace_back(std::move(step)).results.front();
}

Id add_reshape(Builder& builder, Id from, const Extents& shape) {
  Value result = builder[from];
  result.shape = shape;
  const Id id = operate(builder, "reshape", {from}, result,
                        [](const Tensors& in, const Shape& to) { return reshape(in[0], to); });
  builder.program.steps.back().launches = false;
  if (!builder.is_writable(from)) builder.captured.push_back(id);
  return id;
}

Id add_any_reshape(Builder& builder, Id from) {
  Extents shape = builder[from].shape;
  if (shape.size() == 1 || (shape.size() == 2 && builder.dice.percent(20))) {
    shape.insert(shape.begin() + builder.dice.between(0, 1), builder.fixed(1));
  } else if (builder.dice.percent(40)) {
    std::ranges::reverse(shape);
  } else {
    const std::size_t axis = builder.dice.below(shape.size() - 1);
    shape[axis] = count_of({shape[axis], shape[axis + 1]});
    shape = without_axis(shape, axis + 1);
  }
  return add_reshape(builder, from, shape);
}

Id add_clone(Builder& builder, Id from) {
  const Id id =
      operate(builder, "clone", {from}, builder[from], [](const Tensors& in, const Shape&) { return in[0].clone(); });
  builder.program.steps.back().launches = false;
  return id;
}

/// The value, or a copy of it that is within the bound, and whose type leaves an operation no overflow to check for.
Id bounded(Builder& builder, Id from, double bound) {
  const Value value = builder[from];
  if (value.bound <= bound && (value.type == DType::f32 || size_of(value.type) < 4)) return from;
  Draft draft(builder, value.shape);
  draft.settings.return_type = "f32";
  const Term term = draft.within(draft.beside(from), bound);
  return draft.call(draft.step(term), {.shape = value.shape, .bound = term.bound});
}

/// The type to note for the result of arithmetic on a value.
DType widened(const Value& value) { return value.type == DType::f32 ? DType::f32 : DType::i32; }

Id add_fold(Builder& builder, Id from, const std::string& name, std::optional<int> axis) {
  const Extents shape = builder[from].shape;
  const auto place = static_cast<std::size_t>(axis.value_or(0));
  const auto count = static_cast<double>(largest(axis ? shape[place] : count_of(shape)));
  from = bounded(builder, from, kExactBound / count);
  Value result = builder[from];
  result.shape = axis ? without_axis(shape, place) : Extents{};
  if (name == "sum") result = {.shape = result.shape, .bound = result.bound * count, .type = widened(result)};
  if (name == "argmax") result = {.shape = result.shape, .bound = count, .type = DType::i32};
  const Id id = operate(builder, axis ? fmt::format("{}<axis {}>", name, *axis) : name, {from}, result,
                        [=](const Tensors& in, const Shape&) {
                          if (name == "sum") return sum(in[0], axis);
                          if (name == "argmax") return argmax(in[0], axis);
                          return name == "max" ? max(in[0], axis) : min(in[0], axis);
                        });
  return result.shape.empty() ? add_reshape(builder, id, {builder.fixed(1)}) : id;
}

Id add_scan(Builder& builder, Id from, int axis) {
  const Extents shape = builder[from].shape;
  const auto count = static_cast<double>(largest(shape[static_cast<std::size_t>(axis)]));
  from = bounded(builder, from, kExactBound / count);
  return operate(builder, fmt::format("scan<axis {}>", axis), {from},
                 {.shape = shape, .bound = builder[from].bound * count, .type = widened(builder[from])},
                 [=](const Tensors& in, const Shape&) { return scan(in[0], {.axis = axis}); });
}

Id add_axpy(Builder& builder, Id from) {
  const Extents shape = builder[from].shape;
  const Id other = builder.shaped(builder.dice.percent(70) ? shape : Extents{shape.back()});
  const std::vector in{bounded(builder, from, kExactBound / 4), bounded(builder, other, kExactBound / 4)};
  return operate(builder, "axpy<3>", in, {.shape = shape, .bound = 3 * builder[in[0]].bound + builder[in[1]].bound},
                 [](const Tensors& tensors, const Shape&) { return axpy(3, tensors[0], tensors[1]); });
}

Id add_gemm(Builder& builder, Id from) {
  const GemmOptions options{.transpose_a = builder.dice.percent(30), .transpose_b = builder.dice.percent(30)};
  Extents left = builder[from].shape;
  if (options.transpose_a) std::ranges::reverse(left);
  const Extent columns = builder.extent(builder.fits({left[0], builder.fixed(40)}) ? 40 : 3);
  const Id right = builder.shaped(options.transpose_b ? Extents{columns, left[1]} : Extents{left[1], columns});
  const auto depth = static_cast<double>(largest(left[1]));
  const std::vector in{bounded(builder, from, kExactBound / depth / 60), bounded(builder, right, 60)};
  const DType type = builder[in[0]].type == DType::f32 ? DType::f32 : widened(builder[in[1]]);
  return operate(
      builder, fmt::format("gemm<{}, {}>", options.transpose_a, options.transpose_b), in,
      {.shape = {left[0], columns}, .bound = builder[in[0]].bound * builder[in[1]].bound * depth, .type = type},
      [=](const Tensors& tensors, const Shape&) { return gemm(1, tensors[0], tensors[1], options); });
}

/// Changes some elements of the target to numbers from 0 to 7, in a way that no order of the cells can affect.
void write_to(Builder& builder, Id target) {
  Dice& dice = builder.dice;
  const Extents shape = builder[target].shape;
  Draft draft(builder, shape);
  draft.settings.writable = {draft.name(target)};
  Indices indices = draft.cell();
  // Under a name of its own, even the target shows its old numbers throughout the call.
  const Id source = builder.shaped(shape);
  const Term other{fmt::format("{}[{} - 1]", draft.name({.value = source}), fmt::join(indices, "][")),
                   builder[source].bound};
  const Term own = draft.at(target, indices);
  const std::size_t way = dice.below(4);
  if (way == 0) {
    indices.pop_back();
    const std::string row = indices.empty() ? "a" : draft.at(target, indices).text;
    draft.statements = fmt::format("Atomics.exchange({}, x + 2, {} & 7); ", row, other.text);
  } else {
    draft.statements =
        fmt::format("{}{} = {} & 7; ", way == 1 ? "if ((x + y) % 2 == 0) " : "", own.text, draft.plus(own, other).text);
  }
  draft.settings.return_type = "f32";
  const bool returns = way != 0 && dice.percent(30);
  const Id result = draft.call(draft.step(returns ? own : Term{}), {.shape = shape, .bound = own.bound});
  if (!returns) builder.blank.push_back(result);
}

}  // namespace

Id add_operation(Builder& builder, Id from) {
  Dice& dice = builder.dice;
  const Extents shape = builder[from].shape;
  const int axis = static_cast<int>(dice.below(shape.size()));
  const std::size_t which = dice.below(10);
  if (which == 0) return add_clone(builder, from);
  if (which == 1) return add_scan(builder, from, axis);
  if (which == 2) return add_axpy(builder, from);
  if (which <= 4) return add_any_reshape(builder, from);
  if (which == 5 && shape.size() == 2) return add_gemm(builder, from);
  if (which == 6 && shape.size() == 2) {
    Value result = builder[from];
    std::ranges::reverse(result.shape);
    return operate(builder, "transpose", {from}, result,
                   [](const Tensors& in, const Shape&) { return transpose(in[0]); });
  }
  const std::string name = dice.pick({"sum", "sum", "max", "min", "argmax"});
  const Id folded = add_fold(builder, from, name, dice.percent(60) ? std::optional(axis) : std::nullopt);
  if (dice.percent(40)) return folded;
  Draft draft(builder, shape);
  const std::array terms{draft.beside(from), draft.beside(folded)};
  return draft.finish(draft.combined(terms[0], terms[1]));
}

Id add_dot_product(Builder& builder, Id from) {
  const Extents shape = builder[from].shape;
  Draft products(builder, shape);
  const std::array factors{products.beside(from), products.beside(builder.shaped(shape))};
  const Id total = add_fold(builder, products.finish(products.times(factors[0], factors[1])), "sum", {});
  Draft update(builder, shape);
  const std::array terms{update.beside(from), update.beside(builder.shaped(shape)), update.at(total, {"0"})};
  return update.finish(update.plus(terms[0], update.times(terms[1], terms[2])));
}

Id add_write(Builder& builder, Id from) {
  Dice& dice = builder.dice;
  if (!builder.is_writable(from) || dice.percent(15)) from = add_clone(builder, from);
  // One stage reads the old numbers and one the new, so neither may be moved past the write.
  const auto reader = [&] { return (dice.percent(50) ? add_stencil : add_element_wise)(builder, from); };
  const Id before = dice.percent(15) ? add_clone(builder, from) : reader();
  write_to(builder, dice.percent(30) ? add_any_reshape(builder, from) : from);
  const Id after = dice.percent(50) ? reader() : from;
  Draft draft(builder, builder[from].shape);
  const std::array terms{draft.beside(before), draft.beside(after)};
  return draft.finish(draft.plus(terms[0], terms[1], '-'));
}

}  // namespace polykern::programs
