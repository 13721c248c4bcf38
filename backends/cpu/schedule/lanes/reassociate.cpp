// Moves the constants of integer sums outward. Offsets that differ by a constant then share all the rest, and need one
// register between them, where LLVM would compute each by itself and keep it on the stack.
//
//   add (mul (add %y, 1), 640), %x      =>      add (add (mul %y, 640), %x), 640
#include "backends/cpu/schedule/lanes/passes.hpp"

#include <utility>

#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

class Reassociator : public Rewriter {
 public:
  explicit Reassociator(const Kernel& kernel) : Rewriter(kernel), ranges_(kernel) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const Op op = instruction.op;
    const Type type = instruction.result.type;
    if ((type != Type::i32 && type != Type::i64) ||
        (op != Op::add && op != Op::sub && op != Op::mul && op != Op::convert))
      return copy(instruction);
    const auto [first, first_constant] = split(mapped(instruction.operands.front()));
    const Term whole_last = term(builder(), mapped(instruction.operands.back()));
    const auto [last, last_constant] = split(whole_last.value);
    if (op == Op::add || op == Op::sub) {
      replace(instruction.result, (binary(op, first, last) + binary(op, first_constant, last_constant)).value);
    } else if (op == Op::mul && whole_last.known()) {
      replace(instruction.result, ((first * whole_last) + (first_constant * whole_last)).value);
    } else if (op == Op::convert && first.type() == Type::i32 && never_wraps(instruction.operands[0], first_constant)) {
      replace(instruction.result, (first.to(type) + first_constant.to(type)).value);
    } else {
      copy(instruction);
    }
  }

 private:
  /// Two terms that sum to a value of the new kernel. The second is a constant.
  std::pair<Term, Term> split(Value value) {
    const Term whole = term(builder(), value);
    if (whole.known()) return {whole.like(0), whole};
    const Instruction& maker = builder().definition(value);
    if (maker.op != Op::add || !builder().constant_of(maker.operands[1])) return {whole, whole.like(0)};
    return {whole.with(maker.operands[0]), whole.with(maker.operands[1])};
  }

  /// Whether an i32 of the old kernel is still an i32 without its constant.
  [[nodiscard]] bool never_wraps(Value sum, Term constant) const {
    const Bounds range = ranges_.of(sum);
    const auto taken = static_cast<std::int64_t>(*constant.known());
    return bounds_of(Type::i32).contains({range.low - taken, range.high - taken});
  }

  Ranges ranges_;
};

}  // namespace

Kernel reassociate(const Kernel& kernel) { return remove_dead(Reassociator(kernel).run()); }

}  // namespace polykern::cpu
