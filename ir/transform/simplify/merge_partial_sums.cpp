// Lets an inner loop add straight to the outer loop's sum, where that makes the nest a contraction. Other kernels keep
// their partial sums, which round less.
//
//   for %c {                                  store $0, (add (load $0), 0)
//     store $1, 0                             for %c {
//     for %k { $1 += %a }             =>        store $1, (load $0)
//     $0 += (load $1)                           for %k { $1 += %a }
//   }                                           store $0, (load $1) }
#include "ir/transform/simplify/passes.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "ir/analysis/contractions.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

struct PartialSum {
  const Instruction* outer = nullptr;
  const Instruction* start = nullptr;  ///< The store of the inner sum's first value, which is a zero.
  const Instruction* join = nullptr;   ///< The addition to the outer sum.
  Value part{};
  std::uint32_t total = 0;
};

/// The slot of a loop that does nothing but sum, in any order.
std::optional<std::uint32_t> only_sum(const Kernel& kernel, const Instruction& loop) {
  const std::optional<LoopReductions> found = reductions_of(kernel, loop);
  if (!found || !found->searches.empty() || found->reductions.size() != 1 || found->reductions[0].op != Op::add)
    return std::nullopt;
  return found->reductions[0].slot;
}

std::optional<PartialSum> partial_sum_in(const Kernel& kernel, const std::vector<const Instruction*>& makers,
                                         const Instruction& outer) {
  // The body ends with the inner loop, the load of its sum, the addition and the store.
  const Region& body = outer.regions[0];
  const auto is_constant = [&](Value value) { return makers[value.id]->op == Op::constant; };
  if (body.size() < 5 || !std::ranges::all_of(outer.operands, is_constant)) return std::nullopt;
  const auto tail = body.end() - 5;
  const auto& [start, inner, load, join, store] = std::tie(tail[0], tail[1], tail[2], tail[3], tail[4]);
  if (start.op != Op::store || inner.op != Op::for_ || load.op != Op::load || join.op != Op::add ||
      store.op != Op::store || store.operands[0] != join.result ||
      std::ranges::count(join.operands, load.result) != 1) {
    return std::nullopt;
  }
  const Instruction& before = *makers[join.operands[join.operands[0] == load.result ? 1 : 0].id];
  const Instruction& first = *makers[start.operands[0].id];
  const std::int64_t span =
      makers[outer.operands[1].id]->constant().integer() - makers[outer.operands[0].id]->constant().integer();
  const bool runs = span != 0 && (span > 0) == (outer.step() > 0) && !jumps_to(body, Op::continue_, outer.label()) &&
                    !jumps_to(body, Op::break_, outer.label());
  const bool adds_part = before.op == Op::load && before.slot() == store.slot() &&
                         std::any_of(body.begin(), tail, [&](const Instruction& any) { return &any == &before; }) &&
                         first.op == Op::constant && first.constant().bits == 0 && start.slot() == load.slot();
  if (!runs || !adds_part || only_sum(kernel, inner) != load.slot() || only_sum(kernel, outer) != store.slot())
    return std::nullopt;
  return PartialSum{&outer, &start, &join, load.result, store.slot()};
}

class SumMerger : public Rewriter {
 public:
  SumMerger(const Kernel& kernel, const PartialSum& sum) : Rewriter(kernel), sum_(sum) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    Builder& b = builder();
    if (&instruction == sum_.start) return b.store(instruction.slot(), b.load(sum_.total));
    if (&instruction == sum_.join) return replace(instruction.result, mapped(sum_.part));
    // The zeros from which the parts started turn a sum of -0 into 0.
    if (&instruction == sum_.outer)
      b.store(sum_.total, b.apply(Op::add, {b.load(sum_.total), mapped(sum_.start->operands[0])}));
    copy(instruction);
  }

 private:
  const PartialSum& sum_;
};

/// The innermost comes first.
std::optional<Kernel> with_one_merged(const Kernel& kernel) {
  const std::vector<const Instruction*> makers = definitions(kernel);
  std::optional<PartialSum> last;
  walk(kernel.body, [&](const Instruction& loop) {
    if (const std::optional<PartialSum> found =
            loop.op == Op::for_ ? partial_sum_in(kernel, makers, loop) : std::nullopt)
      last = found;
  });
  return last ? std::optional(promote_slots(SumMerger(kernel, *last).run())) : std::nullopt;
}

}  // namespace

Kernel merge_partial_sums(const Kernel& kernel) {
  constexpr int kMostLevels = 4;
  std::optional<Kernel> merged = with_one_merged(kernel);
  for (int level = 0; merged && level < kMostLevels; ++level, merged = with_one_merged(*merged)) {
    if (find_contraction(*merged)) return *merged;
  }
  return kernel;
}

}  // namespace polykern::ir
