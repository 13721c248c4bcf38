// Pays for a compensated sum's two-sum once in many iterations. Within such a batch the terms are added plainly, and if
// they are cheap, a few at a time as a tree.
//
//                                           for %t = 0, 100 {
//   for %k = 0, 3200 {                        %total = $0;  $0 = 0
//     $0, $1 += A(%k)              =>         for %j = 8 %t, 8 %t + 8 { $0 += (A(4 %j) + A(4 %j + 1)) + (...) }
//   }                                         $0, $1 = %total, $1 + $0
//                                           }
#include "backends/cpu/schedule/tiles/passes.hpp"

#include <algorithm>

#include "ir/analysis/cost.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/accurate_sums.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

// These cost a term up to 2 + 7 of the roundings that `Reduction::compensated` allows.
constexpr std::uint32_t kTree = 4;
constexpr std::uint32_t kBatch = 8;
/// With its two-sum.
constexpr std::size_t kLongestRepeatedBody = 32;

using Terms = std::vector<Term>;

std::vector<CompensatedSum> sums_to_batch(const Kernel& kernel, const Instruction& loop) {
  if (loop.op != Op::for_ || !runs_straight(loop)) return {};
  std::optional<LoopReductions> found = reductions_of(kernel, loop);
  const std::vector<CompensatedSum> sums = found ? found->take_compensations() : std::vector<CompensatedSum>();
  return !sums.empty() && iteration_bound(loop, Ranges(kernel)) > 1 ? sums : std::vector<CompensatedSum>();
}

class SumBatcher : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const Instruction& instruction) override {
    if (!sums_.empty()) {
      if (instruction.op != Op::store || std::ranges::count(sums_, instruction.slot(), &CompensatedSum::errors) == 0)
        copy(instruction);
      return;
    }
    sums_ = sums_to_batch(source(), instruction);
    sums_.empty() ? copy(instruction) : write_batches(instruction);
    sums_.clear();
  }

 private:
  void write_batches(const Instruction& loop) {
    const Region& body = loop.regions[0];
    const auto is_costly = [](const Instruction& step) { return step.is(Trait::transcendental); };
    const std::uint32_t tree =
        instruction_count(body) > kLongestRepeatedBody || std::ranges::any_of(body, is_costly) ? 1 : kTree;
    const Iterations iterations(builder(), mapped(loop.operands[0]), mapped(loop.operands[1]), loop.step());
    const Term trees = iterations.count() / tree;
    const Term rest = iterations.count() % tree;
    repeat((trees + (kBatch - 1)) / kBatch, [&](Term batch, Label) {
      const Term first = batch * kBatch;
      const bool are_whole = (trees % kBatch).known() == 0;
      const Term count = trees.known().value_or(kBatch) < kBatch ? trees : lesser(trees - first, kBatch);
      write_batch(are_whole ? trees.like(kBatch) : count,
                  [&](Term nth) { write_tree(loop, iterations, (first + nth) * tree, tree); });
    });
    if (rest.known() != 0) write_batch(rest, [&](Term nth) { write_tree(loop, iterations, (trees * tree) + nth, 1); });
  }

  void write_batch(Term count, const std::function<void(Term)>& body) {
    const Terms totals = restart();
    repeat(count, [&](Term nth, Label) { body(nth); });
    for (auto total = totals.begin(); const CompensatedSum sum : sums_) {
      const Term part = count.with(builder().load(sum.total));
      builder().store(sum.total, total++->value);
      add_compensated(sum, part);
    }
  }

  void write_tree(const Instruction& loop, const Iterations& iterations, Term first, std::uint32_t count) {
    const Terms parts = restart();
    std::vector<PairwiseSum> trees(sums_.size());
    for (std::uint32_t later = 0; later < count; ++later) {
      replace(loop.result, iterations.counter(first, later));
      rewrite_region(loop.regions[0]);
      for (auto tree = trees.begin(); const Term term : restart()) tree++->add(term);
    }
    for (std::size_t sum = 0; sum < sums_.size(); ++sum)
      builder().store(sums_[sum].total, (parts[sum] + trees[sum].total()).value);
  }

  /// Gives what the sums hold, and empties them.
  Terms restart() {
    Terms held;
    for (const CompensatedSum sum : sums_) {
      held.push_back(term(builder(), builder().load(sum.total)));
      builder().store(sum.total, builder().constant(identity_of(Op::add, Type::f32)));
    }
    return held;
  }

  std::vector<CompensatedSum> sums_;  ///< Of the loop that is being written.
};

}  // namespace

Kernel batch_sums(const Kernel& kernel) {
  const auto has_sums = [&](const Instruction& loop) { return !sums_to_batch(kernel, loop).empty(); };
  return std::ranges::any_of(kernel.body, has_sums) ? promote_slots(SumBatcher(kernel).run()) : kernel;
}

}  // namespace polykern::cpu
