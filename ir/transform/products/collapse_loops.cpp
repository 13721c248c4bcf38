// Loop collapsing: one loop runs all the iterations of a nest, and finds the old counters by division.
//
//   for %c = 0, 64 {                  for %k = 0, 192 {
//     for %i = -1, 2 {        =>        %c = div %k, 3;  %i = add (rem %k, 3), -1
//       A(%c, %i)                       A(%c, %i)
#include "ir/transform/products/passes.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "ir/rewriter.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/recombine.hpp"

namespace polykern::ir {
namespace {

class LoopCollapser : public Rewriter {
 public:
  LoopCollapser(const Kernel& kernel, const std::vector<NestLevel>& nest) : Rewriter(kernel), nest_(nest) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const auto level = std::ranges::find(nest_, &instruction, &NestLevel::loop);
    if (level == nest_.end()) return copy(instruction);
    if (!iterations_.empty()) return run_once(*level);

    Term total = term(builder(), builder().u32(1));
    for (const NestLevel& any : nest_) total = total * count_of(any);
    repeat(total, [&](Term rest, Label) {
      for (const NestLevel& any : nest_ | std::views::drop(1) | std::views::reverse) {
        iterations_[any.loop] = rest % count_of(any);
        rest = rest / count_of(any);
      }
      iterations_[nest_.front().loop] = rest;
      run_once(*level);
    });
  }

 private:
  Iterations iterations_of(const Instruction& loop) {
    return {builder(), mapped(loop.operands[0]), mapped(loop.operands[1]), loop.step()};
  }

  Term count_of(const NestLevel& level) {
    if (level.kind == NestLevel::Kind::launch) return iterations_of(*level.loop).count();
    return term(builder(), builder().u32(static_cast<std::uint32_t>(level.iterations)));
  }

  void run_once(const NestLevel& level) {
    const Instruction& loop = *level.loop;
    const Term iteration = iterations_.at(&loop);
    const auto body = [&] { rewrite_region(loop.regions[0]); };
    if (level.kind != NestLevel::Kind::clipped) {
      replace(loop.result, iterations_of(loop).counter(iteration));
      return body();
    }
    const Term counter =
        iteration.to(Type::i32) + value_of(builder(), level.start, [&](Value atom) { return mapped(atom); });
    replace(loop.result, counter.value);
    const Term inside =
        (counter >= counter.with(mapped(loop.operands[0]))) & (counter < counter.with(mapped(loop.operands[1])));
    builder().if_(inside.value, body);
  }

  const std::vector<NestLevel>& nest_;
  std::map<const Instruction*, Term> iterations_;  ///< Of each level, from 0.
};

}  // namespace

Kernel collapse_loops(const Kernel& kernel, const std::vector<NestLevel>& nest) {
  return LoopCollapser(kernel, nest).run();
}

}  // namespace polykern::ir
