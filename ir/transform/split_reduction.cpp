#include "ir/transform/split_reduction.hpp"

#include <algorithm>

#include "ir/analysis/reductions.hpp"
#include "ir/features.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/join_reductions.hpp"
#include "ir/transform/scratch.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

/// A part's iterations are a multiple of this, so that its accesses are aligned as the whole loop's are.
constexpr std::uint32_t kGranule = 32;

/// Runs the kernel up to the end of one part of the loop.
class PartsKernel : public Rewriter {
 public:
  PartsKernel(const Kernel& kernel, const Instruction& loop, std::uint32_t parts)
      : Rewriter(kernel), loop_(loop), parts_(parts) {
    builder().outline().grid[2] = Bounds::exactly(parts);
    builder().outline().outputs.clear();
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (done_ || instruction.op == Op::emit) return;
    if (&instruction == &loop_) return run_part();
    if (instruction.op != Op::cell && instruction.op != Op::grid) return copy(instruction);
    if (instruction.axis() != 2) return copy(instruction);
    replace(instruction.result, builder().i32(instruction.op == Op::cell ? 0 : 1));
  }

 private:
  void run_part() {
    const LoopReductions found = *reductions_of(source(), loop_);
    const Term part = term(builder(), builder().cell(2)).to(Type::u32);
    start_partial_result(found, part);
    const Iterations iterations(builder(), mapped(loop_.operands[0]), mapped(loop_.operands[1]), loop_.step());
    const Term pieces = iterations.count() / kGranule;
    const Term each = pieces / parts_;
    const Term longer = pieces % parts_;
    const bool even = longer.known() == 0;
    const Term first = (even ? part * each : part * each + lesser(part, longer)) * kGranule;
    const Term rest = select(equal(part, parts_ - 1), iterations.count() % kGranule, 0);
    repeat((even ? each : select(part < longer, each + 1, each)) * kGranule + rest, [&](Term iteration, Label label) {
      replace_label(loop_.label(), label);
      replace(loop_.result, iterations.counter(first + iteration));
      rewrite_region(loop_.regions[0]);
    });
    for (const std::uint32_t slot : found.variables()) emit_scratch(builder(), builder().load(slot));
    done_ = true;
  }

  const Instruction& loop_;
  std::uint32_t parts_;
  bool done_ = false;
};

/// Runs the kernel with a loop over the parts' results in place of the long one.
class JoiningKernel : public Rewriter {
 public:
  JoiningKernel(const Kernel& kernel, const Instruction& loop, const Kernel& parts)
      : Rewriter(kernel), loop_(loop), parts_(parts), first_input_(add_scratch_inputs(builder().outline(), parts)) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (&instruction != &loop_) return copy(instruction);
    const LoopReductions found = *reductions_of(source(), loop_);
    for (const Reduction& reduction : found.reductions)
      builder().store(reduction.slot, builder().constant(reduction.identity));
    const Value count = builder().constant(Constant::of_integer(Type::i32, parts_.grid[2].low));
    builder().for_(builder().i32(0), count, 1, [&](Value part, Label) { take_part(found, part); });
  }

 private:
  void take_part(const LoopReductions& found, Value part) {
    const std::vector<std::uint32_t> variables = found.variables();
    join_into_variables(builder(), found, [&](std::uint32_t slot) {
      const auto input =
          first_input_ + static_cast<std::uint32_t>(std::ranges::find(variables, slot) - variables.begin());
      return term(builder(), read_scratch(builder(), input, {builder().cell(0), builder().cell(1), part}));
    });
  }

  const Instruction& loop_;
  const Kernel& parts_;
  std::uint32_t first_input_;
};

}  // namespace

const Instruction* splittable_loop(const Kernel& kernel) {
  const std::vector<const Instruction*> loops = reduction_loops(kernel);
  if (loops.size() != 1 || kernel.grid[2] != Bounds::exactly(1) || features_of(kernel).may_fail) return nullptr;
  const LoopReductions found = *reductions_of(kernel, *loops.front());
  const std::vector<std::uint32_t> variables = found.variables();
  const auto fits = [&](std::uint32_t slot) { return element_holding(kernel.slots[slot].type).has_value(); };
  // Where the last of equals wins, a part that found nothing would pass for one that found the first value again.
  const auto keeps_first = [](const Search& search) { return search.comparison == Op::lt; };
  const bool can =
      !variables.empty() && std::ranges::all_of(variables, fits) && std::ranges::all_of(found.searches, keeps_first);
  return can ? loops.front() : nullptr;
}

std::array<Kernel, 2> split_reduction(const Kernel& kernel, const Instruction& loop, std::uint32_t parts) {
  const Kernel first = promote_slots(PartsKernel(kernel, loop, parts).run());
  return {first, promote_slots(JoiningKernel(kernel, loop, first).run())};
}

}  // namespace polykern::ir
