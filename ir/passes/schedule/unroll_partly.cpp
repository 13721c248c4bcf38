#include "ir/passes/schedule/unroll_partly.hpp"

#include "ir/passes/schedule/turns.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

constexpr std::size_t kMaxUnrolled = 400;

class PartialUnroller : public Rewriter {
 public:
  PartialUnroller(const Kernel& kernel, std::uint32_t factor) : Rewriter(kernel), factor_(factor) {}

 protected:
  void rewrite(const Instruction& loop) override {
    if (loop.op != Op::for_ || has_loops(loop.regions[0]) || !runs_straight(loop)) return copy(loop);
    std::uint32_t factor = factor_;
    while (factor > 1 && factor * instruction_count(loop.regions[0]) > kMaxUnrolled) factor /= 2;
    if (factor == 1) return copy(loop);

    const Turns turns(builder(), mapped(loop.operands[0]), mapped(loop.operands[1]), loop.step());
    const auto write_turn = [&](Value counter) {
      replace(loop.result, counter);
      rewrite_region(loop.regions[0]);
    };
    const Term rounds = turns.count() / factor;
    repeat(rounds, [&](Term round, Label) {
      for (std::uint32_t later = 0; later < factor; ++later) write_turn(turns.counter(round * factor, later));
    });
    repeat(turns.count() % factor, [&](Term turn, Label) { write_turn(turns.counter(rounds * factor + turn)); });
  }

 private:
  std::uint32_t factor_;
};

}  // namespace

Kernel unroll_partly(const Kernel& kernel, std::uint32_t factor) {
  return factor > 1 ? PartialUnroller(kernel, factor).run() : kernel;
}

}  // namespace polykern::ir
