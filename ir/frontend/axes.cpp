#include "ir/frontend/axes.hpp"

#include "ir/term.hpp"

namespace polykern::ir {
namespace {

constexpr std::uint32_t kFoldedAxis = 2;

Term folded_size(Builder& builder, FoldedSizes folded, std::uint32_t axis) {
  const std::uint32_t from_last = axis - kFoldedAxis + 1;
  return term(builder, from_last <= folded.count ? builder.scalar(folded.first_scalar + folded.count - from_last)
                                                 : builder.i32(0));
}

/// Divides by the sizes of the folded axes within `axis`. A division by 0 gives 0.
Term without_inner_axes(Term number, FoldedSizes folded, std::uint32_t axis) {
  for (std::uint32_t inner = kFoldedAxis; inner < axis; ++inner)
    number = number / folded_size(*number.builder, folded, inner);
  return number;
}

}  // namespace

Value coordinate(Builder& builder, FoldedSizes folded, std::uint32_t axis) {
  if (axis < kFoldedAxis) return builder.cell(axis);
  const Term outer = without_inner_axes(term(builder, builder.cell(kFoldedAxis)), folded, axis);
  const Term size = folded_size(builder, folded, axis);
  return select(equal(size, 0), outer, outer % size).value;
}

Value output_size(Builder& builder, FoldedSizes folded, std::uint32_t axis) {
  if (axis < kFoldedAxis) return builder.grid(axis);
  const Term outer = without_inner_axes(term(builder, builder.grid(kFoldedAxis)), folded, axis);
  const Term size = folded_size(builder, folded, axis);
  return select(equal(size, 0), axis == kFoldedAxis ? outer : greater(outer, 1), size).value;
}

Kernel with_scalar_fixed(Kernel kernel, std::uint32_t scalar, std::int32_t value) {
  kernel.scalars.erase(kernel.scalars.begin() + scalar);
  walk(kernel.body, [&](Instruction& use) {
    if (use.op != Op::scalar || use.scalar() < scalar) return;
    if (use.scalar() > scalar) return use.set_scalar(use.scalar() - 1);
    use = {.op = Op::constant, .result = use.result, .immediate = Constant::of_integer(Type::i32, value).bits};
  });
  return kernel;
}

}  // namespace polykern::ir
