// Speculates that 64-bit integers fit 32 bits. The sum of two i32 elements needs 33, so comparing it, as all dynamic
// programming does, would halve the lanes of a vector. But numbers within 2^30 of zero add without overflowing, and
// nearly all data is that small.
//
//   %2 = add (convert i64 %0), (convert i64 %1)      %2 = add %0, %1
//   %3 = lt %2, %best                           =>   %3 = lt %2, %best
//                                                    if (lt (bit_or (add %0, 2^30), (add %1, 2^30)), 0) fail too_large
//
// The test comes before anything that a wrong number could harm: a branch, the end of a region, or an index.
#include "backends/cpu/schedule/lanes/passes.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <utility>

#include "ir/analysis/dependence.hpp"
#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

constexpr double kSmallLimit = 0x1p30;

bool is_additive(Op op) { return op == Op::add || op == Op::sub || op == Op::neg || op == Op::abs; }
bool is_comparing(Op op) { return op == Op::min || op == Op::max || info(op).typing == Typing::compare; }

bool touches_64_bits(const Instruction& instruction) {
  return is_integer64(instruction.result.type) || std::ranges::any_of(instruction.operands, is_integer64, &Value::type);
}

bool has_32_bit_form(const Instruction& instruction, const Kernel& kernel, const Ranges& ranges) {
  const Op op = instruction.op;
  const Type type = instruction.result.type;
  if (!touches_64_bits(instruction)) return true;
  if (type == Type::u64) return false;
  if (op == Op::constant || op == Op::mul) return ranges.interval_of(instruction.result).fits(Type::i32);
  if (op == Op::convert) return is_integer(instruction.operands[0].type);
  if (instruction.names(Names::slot)) return kernel.slots[instruction.slot()].table.empty();
  return is_additive(op) || is_comparing(op) || op == Op::select || op == Op::emit;
}

class SmallIntegers : public Rewriter {
 public:
  SmallIntegers(const Kernel& kernel, const Ranges& ranges)
      : Rewriter(kernel), ranges_(ranges), dependence_(kernel), speculative_(kernel.value_count) {
    for (Slot& slot : builder().outline().slots) {
      if (slot.type == Type::i64) slot.type = Type::i32;
    }
  }

 protected:
  void rewrite_region(const Region& region) override {
    const std::set<std::uint32_t> outside = assumed_;
    Rewriter::rewrite_region(region);
    test_assumptions();
    assumed_ = outside;
  }

  void rewrite(const Instruction& instruction) override {
    const Op op = instruction.op;
    const auto any_speculative = [&](std::size_t count) {
      return std::ranges::any_of(std::span(instruction.operands).first(count),
                                 [&](Value operand) { return speculative_[operand.id]; });
    };
    const std::size_t all = instruction.operands.size();
    if (info(op).effect == Effect::control || op == Op::fail ||
        any_speculative(op == Op::fetch ? all : instruction.index_count()))
      test_assumptions();
    if (instruction.result && op != Op::for_)
      speculative_[instruction.result.id] = op == Op::load || touches_64_bits(instruction) || any_speculative(all);
    touches_64_bits(instruction) ? narrow(instruction) : copy(instruction);
  }

 private:
  void narrow(const Instruction& instruction) {
    const Value result = instruction.result;
    if (instruction.op == Op::constant)
      return replace(result, builder().constant(Constant::of_integer(Type::i32, instruction.constant().integer())));
    Instruction twin = remapped(instruction);
    if (result.type == Type::i64) twin.result.type = Type::i32;
    if (twin.op == Op::emit) twin.operands[0] = builder().convert(Type::i64, twin.operands[0]);
    if (twin.op == Op::convert && twin.operands[0].type == Type::u32)
      suspect(instruction.operands[0], term(builder(), twin.operands[0]).to(Type::i32));
    if (is_additive(twin.op) && !ranges_.interval_of(result).fits(Type::i32)) {
      for (const Value operand : instruction.operands) assume_small(operand);
    }
    if (const Value made = builder().append(std::move(twin))) replace(result, made);
  }

  void assume_small(Value wide) {
    if (ranges_.interval_of(wide).within(-kSmallLimit, kSmallLimit - 1)) return;
    if (assumed_.insert(mapped(wide).id).second) suspect(wide, term(builder(), mapped(wide)) + kSmallLimit);
  }

  /// `sign` is negative if a value of the source is not as assumed.
  void suspect(Value value, Term sign) {
    Value& signs = untested_.at((dependence_.axes(value) & kAlongX) != 0 ? 1 : 0);
    signs = signs ? (sign.with(signs) | sign).value : sign.value;
  }

  void test_assumptions() {
    for (const Value signs : std::exchange(untested_, {})) {
      if (signs) builder().if_((term(builder(), signs) < 0).value, [&] { builder().fail(Failure::too_large); });
    }
  }

  const Ranges& ranges_;
  Dependence dependence_;
  std::vector<bool> speculative_;    ///< The source's values that may be wrong until the next test.
  std::set<std::uint32_t> assumed_;  ///< The new values that are taken to be small.
  std::array<Value, 2> untested_{};  ///< Those that all lanes share are kept apart, as scalars.
};

}  // namespace

std::optional<Kernel> assume_small_integers(const Kernel& kernel) {
  bool pays = false;
  walk(kernel.body, [&](const Instruction& any) { pays = pays || (is_comparing(any.op) && touches_64_bits(any)); });
  if (!pays || kernel.scheduled() || changes_inputs(kernel)) return std::nullopt;
  const Ranges ranges(kernel);
  bool possible = true;
  walk(kernel.body, [&](const Instruction& any) { possible = possible && has_32_bit_form(any, kernel, ranges); });
  return possible ? std::optional(remove_dead(SmallIntegers(kernel, ranges).run())) : std::nullopt;
}

}  // namespace polykern::cpu
