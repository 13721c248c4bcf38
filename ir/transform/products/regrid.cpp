// Gives the grid another shape, in which each cell keeps its place in the outputs. Whatever is a sum of digits is
// computed afresh from the new coordinates, so that it depends on no more axes than it must.
//
//   grid [56, 56, 512]                grid [3136, 64, 8]
//   %0 = cell x                       %0 = rem (cell x), 56
//   %1 = cell y               =>      %1 = div (cell x), 56
//   %2 = rem (cell z), 64             %2 = cell y
//   %3 = div (cell z), 64             %3 = cell z
#include "ir/transform/products/passes.hpp"

#include <algorithm>

#include "ir/analysis/digits.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::ir {
namespace {

class Regridder : public Rewriter {
 public:
  Regridder(const Kernel& kernel, const std::array<std::int64_t, 3>& sizes, bool interleaved)
      : Rewriter(kernel), digits_(kernel, {sizes[0], sizes[0] * sizes[interleaved ? 2 : 1]}) {
    std::ranges::transform(sizes, builder().outline().grid.begin(), Bounds::exactly);
    for (Output& output : builder().outline().outputs) output.interleaved = interleaved;
    for (const std::uint32_t axis : interleaved ? std::array{0U, 2U, 1U} : std::array{0U, 1U, 2U}) {
      Term rest = term(builder(), builder().cell(axis)).to(Type::u32);
      for (std::int64_t left = sizes[axis]; left > 1;) {
        const std::int64_t size = digits_.all()[upward_.size()].size;
        left /= size;
        upward_.push_back({rest, left == 1});
        rest = rest / static_cast<double>(size);
      }
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const Value result = instruction.result;
    if (instruction.op == Op::grid) return replace(result, number(source().grid[instruction.axis()].low).value);
    const std::optional<Affine> form = result ? digits_.of(result) : std::nullopt;
    if (!form) return copy(instruction);
    const Term sum = sum_of(*form);
    replace(result, (result.type == Type::boolean ? unequal(sum, 0) : sum.to(result.type)).value);
  }

 private:
  /// The number that a digit makes with those above it on its new axis.
  struct Upward {
    Term value;
    bool is_top = false;
  };

  Term number(std::int64_t value) { return term(builder(), builder().i32(static_cast<std::int32_t>(value))); }

  /// Digits that stay together in the form are taken out together.
  Term sum_of(const Affine& form) {
    Term sum = number(0);
    for (std::uint32_t first = 0, end = 1; first < upward_.size(); first = end++) {
      const std::int64_t factor = form.factor(first);
      if (factor == 0) continue;
      while (!upward_[end - 1].is_top && form.factor(end) == factor * digits_.extent(first, end)) ++end;
      Term field = upward_[first].value;
      if (!upward_[end - 1].is_top) field = field % static_cast<double>(digits_.extent(first, end));
      sum = sum + field.to(Type::i32) * number(factor);
    }
    return sum + number(form.constant);
  }

  Digits digits_;
  std::vector<Upward> upward_;
};

}  // namespace

Kernel regrid(const Kernel& kernel, const std::array<std::int64_t, 3>& sizes, bool interleaved) {
  return Regridder(kernel, sizes, interleaved).run();
}

}  // namespace polykern::ir
