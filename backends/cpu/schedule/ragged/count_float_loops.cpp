// Where the bounds of a loop were read from floats, so is its counter, and each index needs a conversion. Such a loop
// gets a counted version, for when it starts at a whole number and ends where floats can still count.
//
//   loop {                                       if (load $0) is whole, and it and %end are below 2^24 {
//     %k = load $0                                 for %i = (load $0), (ceil %end) { read in0[%i] }
//     if not (lt %k, %end) { break }     =>      } else {
//     read in0[convert (trunc %k)]                 loop { ... }
//     store $0, (add %k, 1.0)                    }
//   }
#include "backends/cpu/schedule/ragged/passes.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/analysis/dependence.hpp"
#include "ir/lower/maths/formulas.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

/// The instructions of a loop that counts a float up in ones.
struct FloatCount {
  const Instruction* counter = nullptr;  ///< The only load of its variable in the loop.
  const Instruction* test = nullptr;     ///< Holds while the counter is short of an end from outside the loop.
  const Instruction* update = nullptr;   ///< The only store.
};

std::optional<FloatCount> float_count(const Instruction& loop, const Dependence& dependence) {
  const Region& body = loop.regions[0];
  const auto exit = std::ranges::find(body, Op::if_, &Instruction::op);
  if (exit == body.end() || dependence.definition(exit->operands[0]).op != Op::bit_not) return std::nullopt;
  const Instruction& test = dependence.definition(dependence.definition(exit->operands[0]).operands[0]);
  if ((test.op != Op::lt && test.op != Op::le) || !is_float(test.operands[0].type)) return std::nullopt;
  const Instruction& counter = dependence.definition(test.operands[0]);
  if (counter.op != Op::load || counter.index_count() > 0 ||
      dependence.encloses(loop, dependence.definition(test.operands[1])))
    return std::nullopt;

  std::vector<const Instruction*> accesses;
  walk(body, [&](const Instruction& access) {
    if (access.names(Names::slot) && access.slot() == counter.slot()) accesses.push_back(&access);
  });
  if (accesses.size() != 2 || accesses[0] != &counter || accesses[1]->op != Op::store) return std::nullopt;
  const Instruction& next = dependence.definition(accesses[1]->operands[0]);
  if (next.op != Op::add || next.operands[0] != counter.result) return std::nullopt;
  const Instruction& step = dependence.definition(next.operands[1]);
  // Nothing may let the counter pass the end.
  const bool leaves = !exit->regions[0].empty() && exit->regions[0].back().op == Op::break_ &&
                      dependence.parent(*accesses[1]) == &loop && accesses[1] > &*exit;
  if (!leaves || step.op != Op::constant || step.constant().real() != 1) return std::nullopt;
  return FloatCount{&counter, &test, accesses[1]};
}

class FloatLoopCounter : public Rewriter {
 public:
  explicit FloatLoopCounter(const Kernel& kernel) : Rewriter(kernel), dependence_(kernel) {}

  bool found_any = false;

 protected:
  void rewrite(const Instruction& instruction) override {
    if (counting_) return count(instruction);
    const bool is_innermost = instruction.op == Op::loop && !has_loops(instruction.regions[0]);
    const std::optional<FloatCount> found = is_innermost ? float_count(instruction, dependence_) : std::nullopt;
    if (!found) return copy(instruction);
    found_any = true;

    constexpr double kLastCounted = 1 << 24;
    Builder& b = builder();
    const std::uint32_t variable = found->counter->slot();
    const Term begin = term(b, b.load(variable));
    const Term end = term(b, mapped(found->test->operands[1]));
    const Term first = begin.to(Type::i32);
    const Term is_whole = equal(bits_of(first.to(begin.type())), bits_of(begin));
    const auto counted = [&] {
      const Term past = found->test->op == Op::lt ? end.apply(Op::ceil) : end.apply(Op::floor) + 1;
      counting_ = {*found, b.add_slot({Type::i32}), past.to(Type::i32)};
      b.store(counting_->slot, first.value);
      copy(instruction);
      b.store(variable, b.convert(begin.type(), b.load(counting_->slot)));
      counting_.reset();
    };
    b.if_((is_whole & (first.to(Type::u32) < kLastCounted) & (end < kLastCounted)).value, counted,
          [&] { copy(instruction); });
  }

 private:
  struct Counting {
    FloatCount loop;
    std::uint32_t slot;
    Term end;
    Term counter{};
  };

  /// Leaves a loop that `simplify` can count.
  void count(const Instruction& instruction) {
    Builder& b = builder();
    auto& [loop, slot, end, counter] = *counting_;
    const auto is_counter = [&, own = loop.counter](Value value) { return mapped(value) == mapped(own->result); };
    const auto give = [&](Term result) { replace(instruction.result, result.value); };
    if (&instruction == loop.counter) {
      counter = term(b, b.load(slot));
      return give(counter.to(instruction.result.type));
    }
    if (&instruction == loop.update) return b.store(slot, (counter + 1).value);
    if (&instruction == loop.test) return give(counter < end);
    const Op op = instruction.op;
    if (!counter.value || instruction.operands.empty() || !is_counter(instruction.operands.back()))
      return copy(instruction);
    // The steps that make an index of a float.
    if (op == Op::trunc) return replace(instruction.result, mapped(loop.counter->result));
    if (op == Op::convert && instruction.result.type == Type::i32) return give(counter);
    const std::optional<Constant> low = op == Op::lt ? b.constant_of(mapped(instruction.operands[0])) : std::nullopt;
    if (low && low->real() < 0) return replace(instruction.result, b.boolean(true));
    copy(instruction);
  }

  Dependence dependence_;
  std::optional<Counting> counting_;
};

}  // namespace

std::optional<Kernel> count_float_loops(const Kernel& kernel) {
  if (!has_loops(kernel.body)) return std::nullopt;
  FloatLoopCounter counter(kernel);
  Kernel counted = counter.run();
  return counter.found_any ? std::optional(simplify(std::move(counted))) : std::nullopt;
}

}  // namespace polykern::cpu
