#include "backends/gles2/texels/bound_loops.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "backends/gles2/texels/emulate/target.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

class Bounder : public Rewriter {
 public:
  Bounder(const Kernel& kernel, std::uint64_t bound)
      : Rewriter(kernel), bound_(static_cast<std::int64_t>(bound)), ranges_(kernel) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::for_) return rewrite_counted(instruction);
    if (instruction.op != Op::loop) return copy(instruction);
    repeat(instruction, INT64_MAX, [](Term, Label) {});
  }

 private:
  Term term(Value value) { return {.builder = &builder(), .value = value}; }

  void break_if(Term condition, Label label) {
    builder().if_(condition.value, [&] { builder().break_(label); });
  }

  using Step = std::function<void(Term turn, Label)>;

  /// `enter` comes first in each turn, and `leave` last.
  void repeat(const Instruction& loop, std::int64_t most_turns, const Step& enter, const Step& leave = {}) {
    const auto end = static_cast<double>(std::min(most_turns, bound_));
    builder().for_(builder().i32(0), builder().constant(Type::i32, end), 1, [&](Value turn, Label label) {
      replace_label(loop.target, label);
      enter(term(turn), label);
      if (most_turns > bound_) {
        builder().if_(equal(term(turn), end - 1).value, [&] {
          builder().fail(Failure::loop_cut_short);
          builder().break_(label);
        });
      }
      rewrite_region(loop.regions[0]);
      if (leave) leave(term(turn), label);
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
    const std::int64_t most_turns = (span + stride - 1) / stride;
    if (span <= 0) return;

    const std::int64_t travel = std::min(most_turns, bound_) * loop.step();
    const Bounds counters =
        rising ? Bounds{begins.low, begins.high + travel} : Bounds{begins.low + travel, begins.high};
    const Bounds exact{-kExactLimit, kExactLimit};
    if (begin.known() && end.known() && most_turns <= bound_ && exact.contains(begins) && exact.contains(ends) &&
        stride <= kExactLimit) {
      return copy(loop);
    }
    repeat_counted(loop, most_turns, bounds_of(Type::i32).contains(counters));
  }

  /// `fits` says that the counter does not wrap in any turn, nor in the one after the last.
  void repeat_counted(const Instruction& loop, std::int64_t most_turns, bool fits) {
    const Term begin = term(mapped(loop.operands[0]));
    const Term end = term(mapped(loop.operands[1]));
    const auto step = static_cast<double>(loop.step());
    const auto is_past = [&](Term counter) { return step > 0 ? end <= counter : counter <= end; };
    const auto count = [&](Term turn, Label) { replace(loop.result, (begin + turn * step).value); };
    // A test at the end spares the pass that only finds the loop finished, which a driver's budget would count. One at
    // the start tells the range analysis more about a counter that starts anywhere.
    if (fits && begin.known() && !jumps_to(loop.regions[0], Op::continue_, loop.target)) {
      const auto leave = [&](Term turn, Label label) { break_if(is_past(begin + turn * step + step), label); };
      return builder().if_((!is_past(begin)).value, [&] { repeat(loop, most_turns, count, leave); });
    }
    repeat(loop, most_turns, [&](Term turn, Label label) {
      // A counter may have wrapped, but the distance that it has come has not.
      const Term distance = (step > 0 ? end - begin : begin - end).to(Type::u32);
      const Term arrived = is_past(begin) | (distance <= turn.to(Type::u32) * std::abs(step));
      break_if(fits ? is_past(begin + turn * step) : arrived, label);
      count(turn, label);
    });
  }

  std::int64_t bound_;
  Ranges ranges_;
};

}  // namespace

Kernel bound_loops(const Kernel& kernel, std::uint64_t bound) { return Bounder(kernel, bound).run(); }

}  // namespace polykern::gles2::texels
