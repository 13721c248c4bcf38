#include "ir/js/numbers/kinds.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/atomics.hpp"
#include "ir/evaluate.hpp"
#include "ir/js/numbers/growth.hpp"
#include "ir/js/numbers/magnitudes.hpp"

namespace polykern::ir::js {

NumberKind::NumberKind(const Interval& values, Origin flags)
    : range(values), origin(flags), large(has(kLarge)), loose(has(kRounded) && !large) {
  if (range.non_finite || range.fraction) return;
  const Origin sources = origin & (kSignedElement | kUnsignedElement | kComputed);
  if (range.fits(Type::i64) || sources == kSignedElement) wide_type = Type::i64;
  if (sources == kUnsignedElement && range.low >= 0) wide_type = Type::u64;
}

Type common_wide_type(std::initializer_list<NumberKind> kinds) {
  if (std::ranges::count(kinds, Type::f64, &NumberKind::wide_type) > 0) return Type::f64;
  if (std::ranges::count(kinds, Type::u64, &NumberKind::wide_type) == 0) return Type::i64;
  return std::ranges::all_of(kinds, [](const NumberKind& kind) { return kind.range.low >= 0; }) ? Type::u64 : Type::f64;
}

bool compares_wide(Op op, const NumberKind& a, const NumberKind& b) {
  if (!a.floating() && !b.floating()) return !a.narrow() || !b.narrow();
  if (!a.has(kPure | kSensitive) || !b.has(kPure | kSensitive)) return false;
  const auto fraction_has = [&](Origin flags) {
    return (a.range.fraction && a.has(flags)) || (b.range.fraction && b.has(flags));
  };
  if (op == Op::eq || op == Op::ne) return fraction_has(kSensitive);
  // Which side of a small number something lies that merely grew, as in a fractal, is a question about fractions.
  return fraction_has(kFromLarge) || (a.large && b.large);
}

std::size_t indices_in(const Instruction& instruction) {
  return instruction.op == Op::atomic ? place_of(instruction).size() : instruction.index_count();
}

bool may_wrap_into_range(const Interval& range) { return !range.within(-0x1p31 - 1, 0x1p32 - 1); }

Slot slot_as(Type type, Slot numbers) {
  numbers.type = type;
  for (std::uint64_t& bits : numbers.table) {
    const Constant entry{Type::number, bits};
    bits = evaluate(type == Type::i32 ? Op::wrap : Op::convert, type, {&entry, 1}).bits;
  }
  return numbers;
}

NumberKinds::NumberKinds(const Kernel& draft)
    : definitions_(definitions(draft)),
      ranges_(ranges_with_growth(draft)),
      origins_(draft, definitions_, ranges_),
      stores_(draft.slots.size()),
      wide_values_(draft.value_count),
      wide_slots_(draft.slots.size()) {
  origins_.trace_risks(draft, pure_magnitudes(draft, ranges_, origins_));
  walk(draft.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::store) stores_[instruction.slot()].push_back(&instruction);
  });
  walk(draft.body, [&](const Instruction& instruction) { demand(instruction); });
}

const Instruction* NumberKinds::division_in(const Instruction& instruction) const {
  if (instruction.op == Op::rem && instruction.result.type == Type::number) return &instruction;
  return rounded_division(instruction, definitions_);
}

DivisionForm NumberKinds::form_of(const Instruction& division) const {
  const NumberKind dividend = at(division, 0);
  const NumberKind divisor = at(division, 1);
  if ((dividend.range.fraction || divisor.range.fraction) && of(division.result).has(kSensitive))
    return DivisionForm::wide;
  if (dividend.floating()) return DivisionForm::floating;
  if (divisor.floating()) {
    // The divisor may turn out whole, and float32 would then lose the dividend's low digits for nothing.
    if (dividend.small()) return DivisionForm::floating;
    return dividend.narrow() ? DivisionForm::narrow : DivisionForm::wide;
  }
  if (dividend.narrow() && divisor.narrow()) return DivisionForm::narrow;
  const bool masks = division.op == Op::rem && divisor.range.is_power_of_two() && divisor.range.within(1, 0x1p32) &&
                     dividend.regular() && dividend.range.within(0, kMaxWhole);
  return masks ? DivisionForm::masked : DivisionForm::wide;
}

void NumberKinds::demand(const Instruction& instruction) {
  if (const Instruction* division = division_in(instruction)) {
    if (form_of(*division) != DivisionForm::wide) return;
    widen(*division, 0);
    return widen(*division, 1);
  }
  const bool computed_wide = instruction.result.type == Type::number && is_computed_wide(instruction);
  if (computed_wide) wide_values_[instruction.result.id] = true;
  for (std::size_t operand = 0; operand < instruction.operands.size(); ++operand) {
    if (instruction.operands[operand].type != Type::number) continue;
    if (computed_wide || takes_all_of(instruction, operand)) widen(instruction, operand);
  }
}

/// Whatever is done with its result.
bool NumberKinds::is_computed_wide(const Instruction& instruction) const {
  const Op op = instruction.op;
  if (info(op).typing != Typing::same) return false;
  const NumberKind result = of(instruction.result);
  const NumberKind first = at(instruction, 0);
  if (is_rounding(op)) return first.range.fraction && first.has(kSensitive);
  if (op == Op::sin || op == Op::cos || op == Op::tan)
    return first.large && first.has(kFromLarge) && !first.has(kRounded);
  // Large quotients may cancel.
  return (op == Op::add || op == Op::sub) && result.range.fraction && result.has(kFromWholes) && result.has(kFromLarge);
}

bool NumberKinds::takes_all_of(const Instruction& instruction, std::size_t operand) const {
  const Op op = instruction.op;
  const NumberKind kind = at(instruction, operand);
  if (operand < indices_in(instruction)) return kind.wide_type != Type::f64 && may_wrap_into_range(kind.range);
  if (info(op).typing == Typing::compare || op == Op::min || op == Op::max) {
    if (instruction.operands[0] == instruction.operands[1]) return false;
    return !kind.floating() || compares_wide(op, at(instruction, 0), at(instruction, 1));
  }
  if (op == Op::emit || op == Op::convert) {
    const Instruction& def = *definitions_[instruction.operands[operand].id];
    // `divide` gets such a quotient right if float32 can hold it.
    const bool plain = def.op == Op::div && at(def, 0).narrow() && at(def, 1).narrow();
    return kind.large || (kind.has(kFromLarge) && kind.has(kFromWholes) && !plain);
  }
  const bool becomes_fraction = op == Op::store ? of_slot(instruction.slot()).range.fraction
                                                : op != Op::wrap && of(instruction.result).range.fraction;
  // Past this, a float32 may drift further from a whole number than its low bits can correct.
  constexpr double kMaxCorrectable = 0x1p48;
  const double size = kind.range.magnitude();
  return becomes_fraction && !kind.floating() && size > kMaxCorrectable && std::isfinite(size);
}

void NumberKinds::widen(const Instruction& user, std::size_t operand) {
  std::vector<std::pair<const Instruction*, std::size_t>> pending{{&user, operand}};
  while (!pending.empty()) {
    const auto [instruction, index] = pending.back();
    pending.pop_back();
    const Value value = instruction->operands[index];
    const NumberKind kind = at(*instruction, index);
    if (value.type != Type::number || kind.narrow() || !kind.has(kPure | kSensitive) || wide_values_[value.id])
      continue;
    const Instruction& def = *definitions_[value.id];
    // These have each seen to their own operands.
    if (division_in(def) != nullptr || (is_rounding(def.op) && at(def, 0).range.fraction)) continue;
    wide_values_[value.id] = true;
    if (def.op != Op::load) {
      for (std::size_t next = 0; next < def.operands.size(); ++next) pending.emplace_back(&def, next);
    } else if (!wide_slots_[def.slot()]) {
      wide_slots_[def.slot()] = true;
      for (const Instruction* store : stores_[def.slot()]) pending.emplace_back(store, store->operands.size() - 1);
    }
  }
}

}  // namespace polykern::ir::js
