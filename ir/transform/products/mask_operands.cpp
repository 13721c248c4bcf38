// Where a sum of products leaves out some terms, as a convolution does at a border, this makes one operand 0 instead.
// The test is then made once for all the cells that share the operand.
//
//   for %k {                                                  for %k {
//     $0 = select %inside, (add $0, (mul %a, %w)), $0    =>     $0 = add $0, (mul (select %inside, %a, 0), %w) }
//   }                                                         if (ne $0, $0) { the loop as it was }
//
// A float sum changes only if the other operand is not finite, or if the sum starts from -0, for which NaN stands in.
// Either way it ends as NaN, and then it is computed again.
#include "ir/transform/products/passes.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "ir/analysis/dependence.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::ir {
namespace {

struct GuardedTerm {
  const Instruction* store = nullptr;
  Value sum{};                                   ///< As the iteration finds it.
  std::vector<std::pair<Value, bool>> guards{};  ///< Conditions, and what each is where the term counts.
  Value masked{};
  Value other{};
};

std::optional<GuardedTerm> guarded_term(const Kernel& kernel, const Instruction& loop) {
  const Region& body = loop.regions[0];
  const auto load = std::ranges::find(body, Op::load, &Instruction::op);
  const Instruction& store = body.back();
  if (store.op != Op::store || load == body.end() || load->slot() != store.slot()) return std::nullopt;
  const Type type = load->result.type;
  if (carried_slots(kernel, loop) != std::set{store.slot()} || type == Type::f64) return std::nullopt;

  const Dependence dependence(kernel);
  GuardedTerm found{.store = &store, .sum = load->result};
  const Instruction* next = &dependence.definition(store.operands[0]);
  Axes side = 0;
  while (next->op == Op::select && std::ranges::count(next->operands, found.sum) == 1) {
    const bool counts_if_true = next->operands[2] == found.sum;
    found.guards.emplace_back(next->operands[0], counts_if_true);
    side |= dependence.axes(next->operands[0]) & ~kAlongZ;
    next = &dependence.definition(next->operands[counts_if_true ? 1 : 2]);
  }
  if (found.guards.empty() || next->op != Op::add || std::ranges::count(next->operands, found.sum) != 1)
    return std::nullopt;
  const Instruction& product = dependence.definition(next->operands[next->operands[0] == found.sum ? 1 : 0]);
  if (product.op != Op::mul) return std::nullopt;
  // What follows only one of x and y does not follow the sum.
  const auto side_of = [&](Value operand) { return dependence.axes(operand) & ~kAlongZ; };
  found.masked = product.operands[0];
  found.other = product.operands[1];
  if (side_of(found.masked) != side) std::swap(found.masked, found.other);
  const Axes opposite = side ^ (kAlongX | kAlongY);
  const bool are_apart =
      side != 0 && opposite != 0 && side_of(found.masked) == side && side_of(found.other) == opposite;
  return are_apart ? std::optional(found) : std::nullopt;
}

class OperandMasker : public Rewriter {
 public:
  OperandMasker(const Kernel& kernel, const Instruction& loop, const GuardedTerm& guarded)
      : Rewriter(kernel), loop_(loop), guarded_(guarded) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (&instruction == guarded_.store && !as_written_) return add_masked_term();
    if (&instruction != &loop_ || !is_float(guarded_.sum.type)) return copy(instruction);
    const std::uint32_t slot = guarded_.store->slot();
    const Term start = term(builder(), builder().load(slot));
    const Term is_minus_zero = equal(start.reinterpreted(Type::i32), INT32_MIN);
    builder().store(slot, select(is_minus_zero, std::numeric_limits<double>::quiet_NaN(), start).value);
    copy(loop_);
    const Term sum = start.with(builder().load(slot));
    as_written_ = true;
    builder().if_(unequal(sum, sum).value, [&] {
      builder().store(slot, start.value);
      copy(loop_);
    });
  }

 private:
  Term now(Value old_value) { return term(builder(), mapped(old_value)); }

  void add_masked_term() {
    Term counts = term(builder(), builder().boolean(true));
    for (const auto& [condition, wanted] : guarded_.guards)
      counts = counts & (wanted ? now(condition) : !now(condition));
    const Term sum = now(guarded_.sum) + select(counts, now(guarded_.masked), 0) * now(guarded_.other);
    builder().store(guarded_.store->slot(), sum.value);
  }

  const Instruction& loop_;
  const GuardedTerm& guarded_;
  bool as_written_ = false;
};

}  // namespace

Kernel mask_operands(const Kernel& kernel) {
  const auto loop = std::ranges::find_if(kernel.body, is_loop);
  const std::optional<GuardedTerm> guarded = loop != kernel.body.end() ? guarded_term(kernel, *loop) : std::nullopt;
  return guarded ? OperandMasker(kernel, *loop, *guarded).run() : kernel;
}

}  // namespace polykern::ir
