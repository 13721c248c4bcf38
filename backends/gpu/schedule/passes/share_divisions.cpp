// Neighbouring cells and iterations have the same quotient, if they make an aligned run whose length divides the
// divisor. They then share one division, and their accesses are seen to be neighbours.
//
//   %1 = add (mul %0, 4), 3                %2 = div (mul %0, 4), 20
//   %2 = div %1, 20                =>      %3 = add (rem (mul %0, 4), 20), 3
//   %3 = rem %1, 20
#include "backends/gpu/schedule/passes/passes.hpp"

#include <numeric>

#include "ir/analysis/affine.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class DivisionSharer : public Rewriter {
 public:
  explicit DivisionSharer(const Kernel& kernel) : Rewriter(kernel), forms_(kernel) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const std::optional<ConstantDivision> division =
        instruction.result ? forms_.division(instruction.result.id) : std::nullopt;
    if (!division || !division->rounds_down) return copy(instruction);
    const Affine& dividend = forms_.of(division->dividend);
    const std::int64_t run = std::gcd(forms_.alignment(dividend), division->divisor);
    const auto later = static_cast<double>(dividend.constant & (run - 1));
    if (later == 0) return copy(instruction);
    const Term first = earlier(mapped(division->dividend), later);
    const Term shared = binary(instruction.op, first, first.with(mapped(instruction.operands[1])));
    replace(instruction.result, (division->is_remainder ? shared + later : shared).value);
  }

 private:
  /// The builder folds a constant into a sum, but does not look behind a conversion.
  Term earlier(Value value, double by) {
    const Instruction& maker = builder().definition(value);
    if (maker.op == Op::convert && size_of(maker.operands[0].type) == 4 && is_integer(maker.operands[0].type))
      return earlier(maker.operands[0], by).to(value.type);
    return term(builder(), value) - by;
  }

  AffineForms forms_;
};

}  // namespace

Kernel share_divisions(const Kernel& kernel) { return DivisionSharer(kernel).run(); }

}  // namespace polykern::gpu
