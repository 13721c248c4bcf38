#include "ir/js/numbers/origins.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "ir/evaluate.hpp"

namespace polykern::ir::js {
namespace {

constexpr Origin kWhole = kPure | kFromWholes;
constexpr Origin kPastDoubles = kSignedElement | kUnsignedElement | kComputed;
/// float32 holds every whole number up to here.
constexpr double kMaxSmall = 0x1p24;
/// Up to here, the square root of a whole number is whole, or is several steps of float32 from one that is.
constexpr double kMaxPlainRoot = 0x1p10;

bool fits_float32(double value) { return Constant::of(Type::f32, value).real() == value; }

Origin of_constant(double value) {
  if (is_whole(value)) return fits_float32(value) ? kWhole : kWhole | kLarge | kFromLarge;
  return std::isfinite(value) ? kPure : kWhole;
}

/// Its result is one of its operands.
bool picks(Op op) { return op == Op::select || op == Op::min || op == Op::max; }

bool is_root(Op op) {
  constexpr std::array kRoots{Op::sqrt, Op::cbrt, Op::hypot, Op::pow, Op::log, Op::log2, Op::log10};
  return std::ranges::count(kRoots, op) > 0;
}

}  // namespace

Origins::Origins(const Kernel& draft, const std::vector<const Instruction*>& defs, const Ranges& ranges)
    : definitions_(defs), ranges_(ranges), values_(draft.value_count), slots_(draft.slots.size()) {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (draft.slots[slot].length > 0) slots_[slot] = kWhole;
    for (const std::uint64_t bits : draft.slots[slot].table)
      slots_[slot] |= of_constant(Constant{Type::number, bits}.real());
  }
  trace(draft, &Origins::ancestry);
}

void Origins::trace_risks(const Kernel& draft, std::vector<double> magnitudes) {
  magnitudes_ = std::move(magnitudes);
  trace(draft, &Origins::risks);
}

Origin Origins::refined(Origin origin, const Interval& range) {
  if (range.fraction) return origin & ~kRounded;
  origin = (origin & ~kSensitive) | kWhole;
  if (range.narrow_type()) origin &= ~kRounded;
  if (range.fits(Type::i64)) origin &= ~kPastDoubles;
  if (range.magnitude() <= kMaxSmall) origin &= ~kLarge;
  return (origin & kLarge) != 0 ? origin | kFromLarge : origin;
}

void Origins::trace(const Kernel& draft, Transfer transfer) {
  for (bool changed = true; std::exchange(changed, false);) {
    walk(draft.body, [&](const Instruction& instruction) {
      if (instruction.op == Op::store && instruction.operands.back().type == Type::number) {
        const Origin stored = at(instruction, instruction.operands.size() - 1);
        changed = changed || (stored & ~slots_[instruction.slot()]) != 0;
        slots_[instruction.slot()] |= stored;
      } else if (instruction.result.type == Type::number) {
        values_[instruction.result.id] |=
            instruction.op == Op::load ? slots_[instruction.slot()] : (this->*transfer)(instruction);
      }
    });
  }
}

Origin Origins::of_any_operand(const Instruction& instruction) const {
  Origin origin = 0;
  for (std::size_t index = 0; index < instruction.operands.size(); ++index) {
    if (instruction.operands[index].type == Type::number) origin |= at(instruction, index);
  }
  return origin;
}

/// A quotient such as `x / width` or `hash / 2 ** 32`, which is there to be a fraction: what is made of it is one too.
bool Origins::is_ratio(const Instruction& instruction) const {
  if (instruction.op != Op::div || instruction.result.type != Type::number) return false;
  const Interval dividend = ranges_.interval_at(instruction, 0);
  const Interval divisor = ranges_.interval_at(instruction, 1);
  return !dividend.fraction && !divisor.fraction && rounded_quotient(Op::trunc, dividend, divisor).magnitude() <= 2;
}

Origin Origins::ancestry(const Instruction& instruction) const {
  const Op op = instruction.op;
  if (op == Op::constant) return of_constant(instruction.constant().real());
  // An f64 tensor in a kernel of single precision is the result of one like it.
  if (op == Op::convert) return instruction.operands[0].type == Type::f32 ? 0 : kWhole;
  if (!ranges_.interval_of(instruction.result).fraction) {
    const Instruction* division = rounded_division(instruction, definitions_);
    const Instruction& source = division != nullptr ? *division : instruction;
    const bool rounds =
        ranges_.interval_at(source, 0).fraction || ranges_.interval_at(source, source.operands.size() - 1).fraction;
    return rounds ? kRounded : of_any_operand(source) & kRounded;
  }
  if (picks(op)) return of_any_operand(instruction) & kWhole;
  if (op == Op::rem) return at(instruction, 0) & kWhole;
  if (!info(op).accepts(Type::i32) && !is_root(op)) return 0;
  return at(instruction, 0) & at(instruction, instruction.operands.size() - 1) & kWhole;
}

bool Origins::may_be_large(const Instruction& instruction) const {
  const Op op = instruction.op;
  if (magnitudes_[instruction.result.id] <= kMaxSmall || (of(instruction.result) & kFromWholes) == 0) return false;
  if (const Instruction* division = rounded_division(instruction, definitions_)) {
    if ((of_any_operand(*division) & kLarge) != 0) return true;
  }
  if (is_rounding(op)) return (at(instruction, 0) & kSensitive) != 0;
  const bool keeps_digits = picks(op) || op == Op::neg || op == Op::abs || op == Op::div || op == Op::rem ||
                            (op == Op::mul && ranges_.interval_at(instruction, 1).is_power_of_two());
  return !keeps_digits || (of_any_operand(instruction) & kLarge) != 0;
}

Origin Origins::risks(const Instruction& instruction) const {
  const Op op = instruction.op;
  if (op == Op::constant) return 0;
  if (op == Op::convert) {
    switch (instruction.operands[0].type) {
      case Type::f32: return 0;
      case Type::f64: return kLarge | kFromLarge;
      case Type::i64: return kLarge | kSignedElement;
      case Type::u64: return kLarge | kUnsignedElement;
      default: return kLarge;
    }
  }
  const Origin large = may_be_large(instruction) ? kLarge : 0;
  if (ranges_.interval_of(instruction.result).fraction)
    return large | (large != 0 ? kFromGrown : 0) | risks_of_fraction(instruction);
  const bool unchanged = picks(op) || (is_rounding(op) && !ranges_.interval_at(instruction, 0).fraction);
  return large | (unchanged ? of_any_operand(instruction) & kPastDoubles : kComputed);
}

Origin Origins::risks_of_fraction(const Instruction& instruction) const {
  const Op op = instruction.op;
  if ((of(instruction.result) & kPure) == 0) return 0;
  Origin inherited = 0;
  for (std::size_t index = 0; index < instruction.operands.size(); ++index) {
    if (!is_ratio(*definitions_[instruction.operands[index].id]) || op == Op::rem)
      inherited |= at(instruction, index) & kSensitive;
  }
  // float32 may hold the dividend, and yet round the quotient to a whole number.
  if (op == Op::div && (at(instruction, 0) & (kFromWholes | kRounded)) == kFromWholes &&
      !ranges_.interval_at(instruction, 0).fraction && ranges_.interval_at(instruction, 0).magnitude() > kMaxSmall) {
    inherited |= kFromLarge;
  }
  if (is_root(op)) {
    const bool plain = op == Op::sqrt || op == Op::hypot ? magnitudes_[instruction.result.id] <= kMaxPlainRoot
                                                         : magnitudes_[instruction.operands[0].id] <= 1;
    return plain ? inherited : inherited | kFromRoot;
  }
  // `n * 0.1` is arithmetic on fractions, which a backend without 64 bits must be able to repeat.
  const bool meets_rounded_constant = std::ranges::any_of(instruction.operands, [&](Value operand) {
    const Instruction& def = *definitions_[operand.id];
    return def.op == Op::constant && (of(operand) & kFromWholes) == 0 && !fits_float32(def.constant().real());
  });
  return meets_rounded_constant && !picks(op) ? inherited & kFromRoot : inherited;
}

}  // namespace polykern::ir::js
