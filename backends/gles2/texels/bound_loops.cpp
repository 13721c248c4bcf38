// ESSL 1.00 promises only loops that count between constants. This gives every loop that form, with a break for its
// real end. One that ranges cannot prove to end within the bound fails the call when it gets there.
//
//   for %i = %a, %b { A(%i) }   =>   for %t = 0, 500 { %i = add %a, %t; if (le %b, %i) break; A(%i) }
//   loop { A }                  =>   for %t = 0, bound { if (eq %t, bound - 1) { fail; break }; A }
#include "backends/gles2/texels/passes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>

#include "backends/gles2/texels/emulate/target.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

class LoopBounder : public Rewriter {
 public:
  LoopBounder(const Kernel& kernel, std::uint64_t bound)
      : Rewriter(kernel), bound_(static_cast<std::int64_t>(bound)), ranges_(kernel) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::for_) return rewrite_counted(instruction);
    if (instruction.op != Op::loop) return copy(instruction);
    repeat(instruction, INT64_MAX, [](Term, Label) {});
  }

 private:
  Term term(Value value) { return ir::term(builder(), value); }

  void break_if(Term condition, Label label) {
    builder().if_(condition.value, [&] { builder().break_(label); });
  }

  using Step = std::function<void(Term iteration, Label)>;

  /// `enter` comes first in each iteration, and `leave` last.
  void repeat(const Instruction& loop, std::int64_t most_iterations, const Step& enter, const Step& leave = {}) {
    const auto end = static_cast<double>(std::min(most_iterations, bound_));
    builder().for_(builder().i32(0), builder().constant(Type::i32, end), 1, [&](Value iteration, Label label) {
      replace_label(loop.label(), label);
      enter(term(iteration), label);
      if (most_iterations > bound_) {
        builder().if_(equal(term(iteration), end - 1).value, [&] {
          builder().fail(Failure::loop_cut_short);
          builder().break_(label);
        });
      }
      rewrite_region(loop.regions[0]);
      if (leave) leave(term(iteration), label);
    });
  }

  void rewrite_counted(const Instruction& loop) {
    const Term begin = term(mapped(loop.operands[0]));
    const Term end = term(mapped(loop.operands[1]));
    const Bounds begins = ranges_.at(loop, 0);
    const Bounds ends = ranges_.at(loop, 1);
    const bool rising = loop.step() > 0;
    const std::int64_t stride = std::abs(loop.step());
    const std::int64_t span = rising ? ends.high - begins.low : begins.high - ends.low;
    const std::int64_t most_iterations = (span + stride - 1) / stride;
    if (span <= 0) return;

    const std::int64_t travel = std::min(most_iterations, bound_) * loop.step();
    const Bounds counters =
        rising ? Bounds{begins.low, begins.high + travel} : Bounds{begins.low + travel, begins.high};
    if (begin.known() && end.known() && most_iterations <= bound_ && kExactRange.contains(begins) &&
        kExactRange.contains(ends) && stride <= kExactLimit) {
      return copy(loop);
    }
    repeat_counted(loop, most_iterations, bounds_of(Type::i32).contains(counters));
  }

  /// `fits` says that the counter does not wrap in any iteration, nor in the one after the last.
  void repeat_counted(const Instruction& loop, std::int64_t most_iterations, bool fits) {
    const Term begin = term(mapped(loop.operands[0]));
    const Term end = term(mapped(loop.operands[1]));
    const auto step = static_cast<double>(loop.step());
    const auto is_past = [&](Term counter) { return step > 0 ? end <= counter : counter <= end; };
    const auto count = [&](Term iteration, Label) { replace(loop.result, (begin + iteration * step).value); };
    // A test at the end spares the iteration that only finds the loop finished, which a driver's budget would count.
    // One at the start tells the range analysis more about a counter that starts anywhere.
    if (fits && begin.known() && !jumps_to(loop.regions[0], Op::continue_, loop.label())) {
      const auto leave = [&](Term iteration, Label label) {
        break_if(is_past(begin + iteration * step + step), label);
      };
      return builder().if_((!is_past(begin)).value, [&] { repeat(loop, most_iterations, count, leave); });
    }
    repeat(loop, most_iterations, [&](Term iteration, Label label) {
      // A counter may have wrapped, but the distance that it has come has not.
      const Term distance = (step > 0 ? end - begin : begin - end).to(Type::u32);
      const Term arrived = is_past(begin) | (distance <= iteration.to(Type::u32) * std::abs(step));
      break_if(fits ? is_past(begin + iteration * step) : arrived, label);
      count(iteration, label);
    });
  }

  std::int64_t bound_;
  Ranges ranges_;
};

}  // namespace

Kernel bound_loops(const Kernel& kernel, std::uint64_t bound) { return LoopBounder(kernel, bound).run(); }

}  // namespace polykern::gles2::texels
