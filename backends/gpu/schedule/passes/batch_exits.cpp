// In a long loop with a short body, such as an escape-time fractal's, the exits are a large part of the work: each is a
// branch, and has its variables moved into place before it. This runs a batch of iterations as if none left the loop,
// and asks only then whether one would have. If so, it takes the batch back, and goes on one iteration at a time.
//
//   for %k = 0, 99 {      =>      for %k = 0, 4 { if (C) { E; break }; A }
//     if (C) { E; break }         for %t = 0, 23 {                                   both unless the first has left
//     A                             %any = C; A; %any |= C; A; %any |= C; A; %any |= C; A
//   }                               if (%any) { restore the variables; break }
//                                 }
//                                 for %k = the first that is not done, 99 { if (C) { E; break }; A }
//
// The first loop spares the many cells that leave early a batch that would be wasted.
#include "backends/gpu/schedule/passes/passes.hpp"

#include <algorithm>
#include <map>

#include "ir/rewriter.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// In a longer body, the exits cost less than the iterations that are taken back.
constexpr std::size_t kLongestBatchedBody = 24;

/// Whether it is quick, and harmless in an iteration that should not have run. An access may count on the exits for its
/// index to be in range.
bool can_be_taken_back(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::load || op == Op::store) return instruction.index_count() == 0;
  const bool is_slow = instruction.is(Trait::transcendental) || op == Op::div || op == Op::rem || op == Op::native;
  return info(op).effect == Effect::pure && !instruction.names(Names::input) && !is_slow;
}

class ExitBatcher : public Rewriter {
 public:
  ExitBatcher(const Kernel& kernel, std::uint32_t batch) : Rewriter(kernel), batch_(batch) {}

 protected:
  void rewrite(const Instruction& loop) override {
    if (!suits_batched_exits(loop)) return copy(loop);
    const Value end = mapped(loop.operands[1]);
    const Iterations iterations(builder(), mapped(loop.operands[0]), end, loop.step());
    const Term first = lesser(iterations.count(), batch_);
    const std::uint32_t left = builder().add_slot({.type = Type::boolean});
    builder().store(left, builder().boolean(false));
    repeat(first, [&](Term iteration, Label label) {
      builder().store(left, builder().boolean(true));
      write_iteration(loop, iterations.counter(iteration), label);
      builder().store(left, builder().boolean(false));
    });

    builder().if_(builder().apply(Op::bit_not, {builder().load(left)}), [&] {
      const Term done = write_batches(loop, iterations, first);
      // A counter beyond the last might overflow.
      const Value next = builder().select((done < iterations.count()).value, iterations.counter(done), end);
      builder().for_(next, end, loop.step(),
                     [&](Value counter, Label label) { write_iteration(loop, counter, label); });
    });
  }

 private:
  void write_iteration(const Instruction& loop, Value counter, Label label) {
    replace(loop.result, counter);
    replace_label(loop.label(), label);
    rewrite_region(loop.regions[0]);
  }

  /// Gives the number of iterations that are done afterwards.
  Term write_batches(const Instruction& loop, const Iterations& iterations, Term first) {
    const std::uint32_t done = builder().add_slot({.type = Type::u32});
    builder().store(done, first.value);
    repeat((iterations.count() - first) / batch_, [&](Term batch, Label label) {
      std::map<std::uint32_t, Value> before;
      for (const Instruction& store : loop.regions[0]) {
        if (store.op == Op::store) before[store.slot()] = builder().load(store.slot());
      }
      const Term start = first + batch * batch_;
      Value leaves = builder().boolean(false);
      for (std::uint32_t later = 0; later < batch_; ++later) {
        replace(loop.result, iterations.counter(start, later));
        for (const Instruction& instruction : loop.regions[0]) {
          if (is_exit(instruction)) {
            leaves = builder().apply(Op::bit_or, {leaves, mapped(instruction.operands[0])});
          } else {
            copy(instruction);
          }
        }
      }
      builder().if_(leaves, [&] {
        for (const auto& [slot, value] : before) builder().store(slot, value);
        builder().break_(label);
      });
      builder().store(done, (start + batch_).value);
    });
    return first.with(builder().load(done));
  }

  std::uint32_t batch_;
};

}  // namespace

bool suits_batched_exits(const Instruction& loop) {
  if (loop.op != Op::for_) return false;
  const Region& body = loop.regions[0];
  return instruction_count(body) <= kLongestBatchedBody && !jumps_to(body, Op::continue_, loop.label()) &&
         std::ranges::any_of(body, is_exit) &&
         std::ranges::all_of(body, [](const Instruction& any) { return is_exit(any) || can_be_taken_back(any); });
}

Kernel batch_exits(const Kernel& kernel, std::uint32_t batch) {
  return promote_slots(ExitBatcher(kernel, batch).run());
}

}  // namespace polykern::gpu
