#include "ir/js/numbers/kinds.hpp"

#include <bit>
#include <utility>

#include "ir/js/numbers/growth.hpp"

namespace polykern::ir::js {
namespace {

/// Above the width of any image, whose rows are found by such a product too.
constexpr double kScramblingFactor = 0x1p16;

}  // namespace

Type Kind::narrow_type() const {
  if (range.fits(Type::i32)) return Type::i32;
  return range.fits(Type::u32) ? Type::u32 : Type::none;
}

DivisionForm division_form(Op op, const Kind& dividend, const Kind& divisor) {
  if (dividend.floating()) return DivisionForm::floating;
  if (divisor.floating()) {
    // The divisor may turn out whole, and float32 would then lose the dividend's low digits for nothing.
    if (dividend.small() || (op != Op::rem && !dividend.narrow())) return DivisionForm::floating;
    return dividend.narrow() ? DivisionForm::narrow : DivisionForm::wide;
  }
  if (dividend.narrow() && divisor.narrow()) return DivisionForm::narrow;
  const Interval& by = divisor.range;
  const bool power_of_two =
      by.low == by.high && by.within(1, 0x1p32) && std::has_single_bit(static_cast<std::uint64_t>(by.low));
  const bool masks =
      op == Op::rem && power_of_two && divisor.regular() && dividend.regular() && dividend.range.within(0, kMaxWhole);
  return masks ? DivisionForm::masked : DivisionForm::wide;
}

Kinds::Kinds(const Kernel& draft)
    : makers_(definitions(draft)),
      ranges_(ranges_with_growth(draft)),
      stores_(draft.slots.size()),
      origins_(draft.value_count),
      slot_origins_(draft.slots.size()),
      wide_values_(draft.value_count),
      wide_slots_(draft.slots.size()) {
  walk(draft.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::store) stores_[instruction.target].push_back(&instruction);
  });
  trace_origins(draft);
  walk(draft.body, [&](const Instruction& instruction) {
    const Instruction* division = division_in(instruction);
    if (division == nullptr || division_form(instruction.op, at(*division, 0), at(*division, 1)) != DivisionForm::wide)
      return;
    widen(*division, 0);
    widen(*division, 1);
  });
}

Kind Kinds::at(const Instruction& instruction, std::size_t operand) const {
  return {ranges_.interval_at(instruction, operand), is_loose(origins_[instruction.operands[operand].id])};
}

Kind Kinds::of_slot(std::uint32_t slot) const {
  return {ranges_.interval_of_slot(slot), is_loose(slot_origins_[slot])};
}

const Instruction* Kinds::division_in(const Instruction& instruction) const {
  if (instruction.op == Op::rem && instruction.result.type == Type::number) return &instruction;
  return rounded_division(instruction, makers_);
}

void Kinds::trace_origins(const Kernel& draft) {
  for (bool changed = true; std::exchange(changed, false);) {
    walk(draft.body, [&](const Instruction& instruction) {
      if (instruction.op == Op::store && !of_slot(instruction.target).narrow()) {
        const Origin stored = origins_[instruction.operands.back().id];
        Origin& origin = slot_origins_[instruction.target];
        changed = changed || (stored & ~origin) != 0;
        origin |= stored;
      } else if (instruction.result.type == Type::number && !of(instruction.result).narrow()) {
        origins_[instruction.result.id] |= origin_of(instruction);
      }
    });
  }
}

Kinds::Origin Kinds::origin_of(const Instruction& instruction) const {
  if (of(instruction.result).range.fraction) return 0;
  if (instruction.op == Op::load) return slot_origins_[instruction.target];
  if (instruction.op == Op::pow) return kRounded;
  const Instruction* division = division_in(instruction);
  const Instruction& source = division != nullptr ? *division : instruction;
  Origin origin = 0;
  for (std::size_t index = 0; index < source.operands.size(); ++index) {
    const Kind operand = at(source, index);
    if (!operand.narrow()) origin |= operand.range.fraction ? kRounded : origins_[source.operands[index].id];
    const bool large_constant =
        operand.range.low == operand.range.high && operand.range.magnitude() > kScramblingFactor;
    if (instruction.op == Op::mul && large_constant) origin |= kScrambled;
  }
  return origin;
}

void Kinds::widen(const Instruction& user, std::size_t operand) {
  std::vector<std::pair<const Instruction*, std::size_t>> pending{{&user, operand}};
  while (!pending.empty()) {
    const auto [instruction, index] = pending.back();
    pending.pop_back();
    const Value value = instruction->operands[index];
    const Kind kind = at(*instruction, index);
    if (value.type != Type::number || kind.narrow() || kind.floating() || wide_values_[value.id]) continue;
    wide_values_[value.id] = true;

    const Instruction& maker = *makers_[value.id];
    if (maker.op == Op::load) {
      wide_slots_[maker.target] = true;
      for (const Instruction* store : stores_[maker.target]) pending.emplace_back(store, store->operands.size() - 1);
      continue;
    }
    const Instruction* division = division_in(maker);
    const Instruction& source = division != nullptr ? *division : maker;
    for (std::size_t next = 0; next < source.operands.size(); ++next) pending.emplace_back(&source, next);
  }
}

}  // namespace polykern::ir::js
