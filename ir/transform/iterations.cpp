#include "ir/transform/iterations.hpp"

namespace polykern::ir {
namespace {

Term iterations_between(Term low, Term high, double stride) {
  const Term distance = high.to(Type::u32) - low.to(Type::u32);
  return select(low < high, (distance - 1) / stride + 1, 0);
}

}  // namespace

Iterations::Iterations(Builder& builder, Value begin, Value end, std::int64_t step)
    : begin_(term(builder, begin)),
      step_(step),
      count_(step > 0 ? iterations_between(begin_, begin_.with(end), static_cast<double>(step))
                      : iterations_between(begin_.with(end), begin_, -static_cast<double>(step))) {}

Value Iterations::counter(Term iteration, std::uint32_t later) const {
  const Term ahead = iteration.with(iteration.builder->constant(Constant::of_integer(Type::i32, step_ * later)));
  return (iteration.to(Type::i32) * static_cast<double>(step_) + begin_ + ahead).value;
}

void repeat(Term times, const std::function<void(Term, Label)>& body) {
  if (times.known() == 0) return;
  times.builder->for_(times.builder->i32(0), times.to(Type::i32).value, 1,
                      [&](Value counter, Label label) { body(times.with(counter).to(Type::u32), label); });
}

bool runs_straight(const Instruction& loop) {
  return !jumps_to(loop.regions[0], Op::break_, loop.label()) &&
         !jumps_to(loop.regions[0], Op::continue_, loop.label());
}

bool has_loops(const Region& region) {
  bool found = false;
  walk(region, [&](const Instruction& inner) { found = found || inner.is(Trait::loop); });
  return found;
}

}  // namespace polykern::ir
