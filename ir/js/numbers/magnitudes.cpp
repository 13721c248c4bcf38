#include "ir/js/numbers/magnitudes.hpp"

#include <cmath>
#include <map>

#include "ir/js/numbers/growth.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::ir::js {
namespace {

/// Away from zero, and no further than intervals can follow.
double outward(double value) { return std::copysign(std::min(std::ceil(std::abs(value)), kMaxWhole), value); }

double shadow_of_constant(double value) { return std::isfinite(value) ? outward(value) : value; }

bool needs_shadow(const Interval& range, Origin origin) { return range.fraction || (origin & kRounded) != 0; }

class Shadower : public Rewriter {
 public:
  Shadower(const Kernel& draft, const Ranges& ranges, const Origins& origins)
      : Rewriter(draft),
        definitions_(definitions(draft)),
        ranges_(ranges),
        origins_(origins),
        shadows_(draft.value_count) {
    for (std::uint32_t slot = 0; slot < draft.slots.size(); ++slot) {
      const Origin origin = origins.of_slot(slot);
      if (draft.slots[slot].type != Type::number || (origin & kPure) == 0) continue;
      if (!needs_shadow(ranges.interval_of_slot(slot), origin)) continue;
      Slot shadow = draft.slots[slot];
      for (std::uint64_t& bits : shadow.table)
        bits = Constant::of(Type::number, shadow_of_constant(Constant{Type::number, bits}.real())).bits;
      slots_[slot] = builder().add_slot(std::move(shadow));
    }
  }

  std::vector<double> magnitudes() && {
    const Kernel shadowed = run();
    const auto bounds = computes_ ? std::optional(ranges_with_growth(shadowed)) : std::nullopt;
    std::vector<double> sizes(shadows_.size());
    for (const Instruction* def : definitions_) {
      if (def == nullptr) continue;
      const Value value = def->result;
      const Interval& own = ranges_.interval_of(value);
      if (const Value shadow = shadows_[value.id]; shadow && bounds) {
        sizes[value.id] = std::min(bounds->interval_of(shadow).magnitude(), own.magnitude());
      } else if (!own.fraction || shadow) {
        sizes[value.id] = own.magnitude();
      }
    }
    return sizes;
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    copy(instruction);
    const Value result = instruction.result;
    if (instruction.names(Names::slot) && slots_.contains(instruction.slot())) {
      const std::uint32_t slot = slots_.at(instruction.slot());
      const Value index = mapped_index(instruction);
      if (result) shadows_[result.id] = builder().load(slot, index);
      if (!result) builder().store(slot, index, operand(instruction, instruction.operands.size() - 1).value);
    } else if (result.type == Type::number && (origins_.of(result) & kPure) != 0 &&
               needs_shadow(ranges_.interval_of(result), origins_.of(result))) {
      shadows_[result.id] = shadow(instruction).value;
      computes_ = computes_ || instruction.op != Op::constant;
    }
  }

 private:
  Term number(double value) { return term(builder(), builder().constant(Type::number, value)); }

  /// NaN, which has no size, stands for float32 data.
  Term operand(const Instruction& instruction, std::size_t index) {
    const Value value = instruction.operands[index];
    if (!needs_shadow(ranges_.interval_at(instruction, index), origins_.at(instruction, index)))
      return term(builder(), mapped(value));
    return shadows_[value.id] ? term(builder(), shadows_[value.id]) : number(std::nan(""));
  }

  /// One or the other, for all that intervals can tell.
  Term either(const Instruction& instruction, Term one, Term other) {
    const Term original = one.with(mapped(instruction.result));
    return select(unequal(original, original), one, other);
  }

  Term shadow(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::constant) return number(shadow_of_constant(instruction.constant().real()));
    const Term original = term(builder(), mapped(instruction.result));
    if (op == Op::convert) return original.apply(Op::trunc);
    if (op == Op::select) {
      return select(original.with(mapped(instruction.operands[0])), operand(instruction, 1), operand(instruction, 2));
    }
    const Term a = operand(instruction, 0);
    const Term b = operand(instruction, instruction.operands.size() - 1);
    if (is_rounding(op)) return rounded(instruction, a);
    switch (op) {
      case Op::div: return quotient(instruction, a, b);
      case Op::pow: return binary(op, finite(a), abs(finite(b)));
      case Op::hypot: return abs(a) + abs(b);
      case Op::sqrt:
      case Op::cbrt: return abs(a).apply(Op::sqrt).apply(Op::ceil);
      case Op::log:
      case Op::log2:
      case Op::log10: return abs(a).apply(op).apply(Op::ceil);
      default: return instruction.operands.size() == 1 ? a.apply(op) : binary(op, a, b);
    }
  }

  /// The same range, less NaN and the infinities, of whose powers intervals know nothing.
  static Term finite(Term shadow) { return shadow.to(Type::i64).to(Type::number); }

  Term rounded(const Instruction& instruction, Term pure) {
    if (!ranges_.interval_at(instruction, 0).fraction) return pure;
    // float32 data may be a whole divisor.
    const Instruction* division = rounded_division(instruction, definitions_);
    if (division != nullptr && (origins_.at(*division, 1) & kPure) == 0) pure = operand(*division, 0);
    const Term bits = pure.with(builder().cast(Op::wrap, Type::i32, mapped(instruction.operands[0])));
    return either(instruction, pure, (bits >> 8).to(Type::number));
  }

  Term quotient(const Instruction& instruction, Term a, Term b) {
    const Instruction& divisor = *definitions_[instruction.operands[1].id];
    const double constant = divisor.op == Op::constant ? divisor.constant().real() : 0;
    if (constant != 0 && std::abs(constant) < 1) return a * outward(1 / constant);
    return either(instruction, (a / b).apply(Op::floor), (a / b).apply(Op::ceil));
  }

  std::vector<const Instruction*> definitions_;
  const Ranges& ranges_;
  const Origins& origins_;
  std::vector<Value> shadows_;
  std::map<std::uint32_t, std::uint32_t> slots_;
  bool computes_ = false;  ///< Whether any shadow is worth an analysis.
};

}  // namespace

std::vector<double> pure_magnitudes(const Kernel& draft, const Ranges& ranges, const Origins& origins) {
  return Shadower(draft, ranges, origins).magnitudes();
}

}  // namespace polykern::ir::js
