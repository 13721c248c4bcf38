#include "ir/transform/split_reduction.hpp"

#include <algorithm>

#include "ir/analysis/reductions.hpp"
#include "ir/features.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/scratch.hpp"
#include "ir/transform/simplify/promote_slots.hpp"

namespace polykern::ir {
namespace {

/// A part's turns are a multiple of this, so that its accesses are aligned as the whole loop's are.
constexpr std::uint32_t kGranule = 32;

std::vector<std::uint32_t> variables_of(const LoopReductions& found) {
  std::vector<std::uint32_t> variables;
  variables.reserve(found.reductions.size());
  for (const Reduction& reduction : found.reductions) variables.push_back(reduction.slot);
  for (const Search& search : found.searches) {
    variables.push_back(search.slot);
    variables.insert(variables.end(), search.companions.begin(), search.companions.end());
  }
  return variables;
}

/// Runs the kernel up to the end of one part of the loop.
class Parts : public Rewriter {
 public:
  Parts(const Kernel& kernel, const Instruction& loop, std::uint32_t parts)
      : Rewriter(kernel), loop_(loop), parts_(parts) {
    builder().outline().grid[2] = Bounds::exactly(parts);
    builder().outline().outputs.clear();
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (done_ || instruction.op == Op::emit) return;
    if (&instruction == &loop_) return run_part();
    if (instruction.op != Op::cell && instruction.op != Op::grid) return copy(instruction);
    if (instruction.target != 2) return copy(instruction);
    replace(instruction.result, builder().i32(instruction.op == Op::cell ? 0 : 1));
  }

 private:
  void run_part() {
    const LoopReductions found = *reductions_of(source(), loop_);
    const Term part = term(builder(), builder().cell(2)).to(Type::u32);
    for (const auto& [slot, op, identity] : found.reductions) {
      builder().store(slot, builder().select(equal(part, 0).value, builder().load(slot), builder().constant(identity)));
    }
    const Iterations turns(builder(), mapped(loop_.operands[0]), mapped(loop_.operands[1]), loop_.step());
    const Term pieces = turns.count() / kGranule;
    const Term each = pieces / parts_;
    const Term longer = pieces % parts_;
    const bool even = longer.known() == 0;
    const Term first = (even ? part * each : part * each + lesser(part, longer)) * kGranule;
    const Term rest = select(equal(part, parts_ - 1), turns.count() % kGranule, 0);
    repeat((even ? each : select(part < longer, each + 1, each)) * kGranule + rest, [&](Term turn, Label label) {
      replace_label(loop_.target, label);
      replace(loop_.result, turns.counter(first + turn));
      rewrite_region(loop_.regions[0]);
    });
    for (const std::uint32_t slot : variables_of(found)) emit_scratch(builder(), builder().load(slot));
    done_ = true;
  }

  const Instruction& loop_;
  std::uint32_t parts_;
  bool done_ = false;
};

/// Runs the kernel with a loop over the parts' results in place of the long one.
class Whole : public Rewriter {
 public:
  Whole(const Kernel& kernel, const Instruction& loop, const Kernel& parts)
      : Rewriter(kernel), loop_(loop), parts_(parts) {
    add_scratch_inputs(builder(), parts);
  }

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
    auto input = static_cast<std::uint32_t>(source().inputs.size());
    const auto next = [&] { return read_scratch(builder(), input++, {builder().cell(0), builder().cell(1), part}); };
    for (const auto& [slot, op, identity] : found.reductions)
      builder().store(slot, builder().apply(op, {builder().load(slot), next()}));
    for (const Search& search : found.searches) {
      const Term best = term(builder(), builder().load(search.slot));
      const Term rival = best.with(next());
      const Term wins = search.least ? rival < best : rival > best;
      builder().store(search.slot, select(wins, rival, best).value);
      for (const std::uint32_t slot : search.companions) {
        const Value theirs = next();
        builder().store(slot, builder().select(wins.value, theirs, builder().load(slot)));
      }
    }
  }

  const Instruction& loop_;
  const Kernel& parts_;
};

}  // namespace

const Instruction* splittable_loop(const Kernel& kernel) {
  const std::vector<const Instruction*> loops = reduction_loops(kernel);
  if (loops.size() != 1 || kernel.grid[2] != Bounds::exactly(1) || features_of(kernel).may_fail) return nullptr;
  const LoopReductions found = *reductions_of(kernel, *loops.front());
  const std::vector<std::uint32_t> variables = variables_of(found);
  const auto fits = [&](std::uint32_t slot) { return element_holding(kernel.slots[slot].type).has_value(); };
  // Where the last of equals wins, a part that found nothing would pass for one that found the first value again.
  const auto keeps_first = [](const Search& search) { return search.comparison == Op::lt; };
  const bool can =
      !variables.empty() && std::ranges::all_of(variables, fits) && std::ranges::all_of(found.searches, keeps_first);
  return can ? loops.front() : nullptr;
}

std::array<Kernel, 2> split_reduction(const Kernel& kernel, const Instruction& loop, std::uint32_t parts) {
  const Kernel first = promote_slots(Parts(kernel, loop, parts).run());
  return {first, promote_slots(Whole(kernel, loop, first).run())};
}

}  // namespace polykern::ir
