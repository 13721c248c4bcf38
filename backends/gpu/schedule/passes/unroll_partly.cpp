// Writes out several iterations of each innermost counted loop together, so that their reads overlap and can be joined.
//
//   for %k = 0, 9 { A(%k) }      =>      for %t = 0, 4 { A(2 %t); A(2 %t + 1) }
//                                        A(8)
#include "backends/gpu/schedule/passes/passes.hpp"

#include "ir/rewriter.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr std::size_t kMaxUnrolled = 400;

class PartialUnroller : public Rewriter {
 public:
  PartialUnroller(const Kernel& kernel, std::uint32_t factor) : Rewriter(kernel), factor_(factor) {}

 protected:
  void rewrite(const Instruction& loop) override {
    if (loop.op != Op::for_ || has_loops(loop.regions[0]) || jumps_to(loop.regions[0], Op::continue_, loop.label()))
      return copy(loop);
    if (suits_batched_exits(loop)) return copy(loop);
    std::uint32_t factor = factor_;
    while (factor > 1 && factor * instruction_count(loop.regions[0]) > kMaxUnrolled) factor /= 2;
    if (factor == 1) return copy(loop);

    const Iterations iterations(builder(), mapped(loop.operands[0]), mapped(loop.operands[1]), loop.step());
    const auto write_iteration = [&](Value counter) {
      replace(loop.result, counter);
      rewrite_region(loop.regions[0]);
    };
    const bool breaks = jumps_to(loop.regions[0], Op::break_, loop.label());
    const std::uint32_t left_early = builder().add_slot({.type = Type::boolean});
    builder().store(left_early, builder().boolean(false));
    const Term chunks = iterations.count() / factor;
    repeat(chunks, [&](Term chunk, Label label) {
      replace_label(loop.label(), label);
      builder().store(left_early, builder().boolean(true));
      for (std::uint32_t later = 0; later < factor; ++later) write_iteration(iterations.counter(chunk * factor, later));
      builder().store(left_early, builder().boolean(false));
    });

    const Term rest = iterations.count() % factor;
    if (rest.known() && !breaks) {
      for (std::uint32_t later = 0; later < *rest.known(); ++later)
        write_iteration(iterations.counter(chunks * factor, later));
      return;
    }
    const Term unless_left =
        breaks && rest.known() != 0 ? select(rest.with(builder().load(left_early)), 0, rest) : rest;
    repeat(unless_left, [&](Term iteration, Label label) {
      replace_label(loop.label(), label);
      write_iteration(iterations.counter(chunks * factor + iteration));
    });
  }

 private:
  std::uint32_t factor_;
};

}  // namespace

Kernel unroll_partly(const Kernel& kernel, std::uint32_t factor) {
  return factor > 1 ? promote_slots(PartialUnroller(kernel, factor).run()) : kernel;
}

}  // namespace polykern::gpu
