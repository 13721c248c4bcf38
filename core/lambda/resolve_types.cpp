#include "core/lambda/resolve_types.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/lambda/tracer.hpp"
#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"

namespace polykern::core {
namespace {

using ir::Op;

/// How a number comes from integers and constants. Each is further from them than the one before.
enum class Derivation : std::uint8_t {
  whole,
  ratio,    ///< With halves and quarters too, which f32 holds until they are large.
  root,     ///< Or a logarithm or a quotient. It can be rounded or compared exactly.
  inexact,  ///< Anything else. A backend without f64 could not repeat its last digits, so it is f32 on all.
};

Derivation derivation_of(double constant) {
  if (ir::is_whole(constant)) return Derivation::whole;
  return ir::is_whole(4 * constant) ? Derivation::ratio : Derivation::inexact;
}

Derivation derivation_through(Op op, Derivation furthest) {
  switch (op) {
    case Op::convert:
    case Op::select:
    case Op::neg:
    case Op::abs:
    case Op::min:
    case Op::max: return furthest;
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::rem: return furthest <= Derivation::ratio ? furthest : Derivation::inexact;
    case Op::div: return furthest <= Derivation::ratio ? Derivation::root : Derivation::inexact;
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::round:
    case Op::sign: return furthest == Derivation::inexact ? Derivation::inexact : Derivation::whole;
    case Op::pow: return furthest == Derivation::whole ? Derivation::whole : Derivation::inexact;
    case Op::sqrt:
    case Op::cbrt:
    case Op::hypot:
    case Op::log2:
    case Op::log10: return furthest == Derivation::whole ? Derivation::root : Derivation::inexact;
    default: return Derivation::inexact;
  }
}

/// By the number of each value and slot.
struct NeededDoubles {
  std::vector<bool> values;
  std::vector<bool> slots;
};

/// Finds the f64 that a lambda without a `Double` cannot do without: those that carry the digits of integers, as in
/// `Long(n * 0.5)`. They are what `ir::soften_doubles` can compute, so the kernel still runs on every backend.
class DoubleFinder {
 public:
  explicit DoubleFinder(const ir::Kernel& traced)
      : traced_(traced),
        values_(traced.value_count),
        slots_(traced.slots.size()),
        small_(traced.value_count),
        needed_{std::vector<bool>(values_.size()), std::vector<bool>(slots_.size())} {}

  NeededDoubles run() && {
    std::vector<const ir::Instruction*> all;
    ir::walk(traced_.body, [&](const ir::Instruction& instruction) { all.push_back(&instruction); });
    iterate(all, &DoubleFinder::derive);
    std::ranges::reverse(all);
    iterate(all, &DoubleFinder::demand);
    return std::move(needed_);
  }

 private:
  /// Only a slot carries information against the order of the instructions, so `visit` says whether it has changed one.
  void iterate(const std::vector<const ir::Instruction*>& all, bool (DoubleFinder::*visit)(const ir::Instruction&)) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const ir::Instruction* instruction : all) changed = (this->*visit)(*instruction) || changed;
    }
  }

  [[nodiscard]] Derivation furthest_operand(const ir::Instruction& instruction) const {
    Derivation furthest = Derivation::whole;
    for (const ir::Value operand : instruction.operands) furthest = std::max(furthest, values_[operand.id]);
    return furthest;
  }

  bool derive(const ir::Instruction& instruction) {
    if (instruction.op == Op::store) {
      const Derivation before = slots_[instruction.slot()];
      slots_[instruction.slot()] = std::max(before, furthest_operand(instruction));
      return slots_[instruction.slot()] != before;
    }
    if (!instruction.result || !is_float(instruction.result.type)) return false;
    Derivation& derivation = values_[instruction.result.id];
    if (instruction.op == Op::constant) {
      const double constant = instruction.constant().real();
      derivation = derivation_of(constant);
      small_[instruction.result.id] = std::abs(constant) < 0x1p24;
    } else if (instruction.result.type == ir::Type::f32) {
      derivation = Derivation::inexact;
    } else {
      derivation = instruction.op == Op::load ? slots_[instruction.slot()]
                                              : derivation_through(instruction.op, furthest_operand(instruction));
    }
    return false;
  }

  /// Whether a last digit of an operand can decide the result, even one that is then rounded to f32.
  [[nodiscard]] bool shows_digits(const ir::Instruction& instruction) const {
    const Op op = instruction.op;
    if (op == Op::emit) return true;
    if (op == Op::add || op == Op::sub) {
      return furthest_operand(instruction) == Derivation::whole &&
             std::ranges::none_of(instruction.operands, [&](ir::Value operand) { return small_[operand.id]; });
    }
    const bool decides = op == Op::rem || info(op).typing == ir::Typing::compare ||
                         (op == Op::convert && is_integer(instruction.result.type));
    return decides && furthest_operand(instruction) <= (op == Op::rem ? Derivation::ratio : Derivation::root);
  }

  bool demand(const ir::Instruction& instruction) {
    const auto need = [&](ir::Value value) {
      if (value && value.type == ir::Type::f64) needed_.values[value.id] = true;
    };
    const bool is_needed = instruction.op == Op::store ? needed_.slots[instruction.slot()]
                                                       : instruction.result && needed_.values[instruction.result.id];
    if (!is_needed && !shows_digits(instruction)) return false;
    if (instruction.op == Op::sign) {
      // It is the same in f32.
      needed_.values[instruction.result.id] = false;
      return false;
    }
    need(instruction.result);
    std::ranges::for_each(instruction.operands, need);
    if (instruction.op != Op::load || needed_.slots[instruction.slot()]) return false;
    needed_.slots[instruction.slot()] = true;
    return true;
  }

  const ir::Kernel& traced_;
  std::vector<Derivation> values_;
  std::vector<Derivation> slots_;
  std::vector<bool> small_;  ///< The constants that cannot cancel an integer which f32 has rounded.
  NeededDoubles needed_;
};

class TypeResolver : public ir::Rewriter {
 public:
  TypeResolver(const ir::Kernel& traced, NeededDoubles needed) : Rewriter(traced), needed_(std::move(needed)) {
    for (std::size_t index = 0; ir::Slot & slot : builder().outline().slots)
      slot.type = resolved(slot.type, needed_.slots[index++]);
  }

 protected:
  void rewrite(const ir::Instruction& instruction) override {
    const ir::Value result = instruction.result;
    const bool takes_double = std::ranges::count(instruction.operands, ir::Type::f64, &ir::Value::type) > 0;
    if (instruction.op != ir::Op::store && result.type != ir::Type::f64 && !takes_double) return copy(instruction);
    const ir::Type type = result ? resolved(result.type, is_needed(instruction)) : result.type;
    if (instruction.op == ir::Op::constant)
      return replace(result, builder().constant(type, instruction.constant().real()));

    ir::Instruction typed = instruction;
    typed.result.type = type;
    typed.operands = mapped_operands(instruction);
    if (instruction.op == ir::Op::store) {
      typed.operands.back() = converted(builder(), builder().outline().slots[typed.slot()].type, typed.operands.back());
    } else if (info(instruction.op).typing != ir::Typing::cast) {
      const ir::Type shared = resolved(ir::Type::f64, is_needed(instruction));
      for (ir::Value& operand : typed.operands) {
        if (is_float(operand.type)) operand = converted(builder(), shared, operand);
      }
    }
    if (const ir::Value made = builder().append(std::move(typed))) replace(result, made);
  }

 private:
  static ir::Type resolved(ir::Type type, bool is_needed) {
    return type == ir::Type::f64 && !is_needed ? ir::Type::f32 : type;
  }

  /// Whether it stays in f64.
  [[nodiscard]] bool is_needed(const ir::Instruction& instruction) const {
    if (instruction.op == ir::Op::load) return needed_.slots[instruction.slot()];
    if (instruction.result.type == ir::Type::f64) return needed_.values[instruction.result.id];
    return std::ranges::all_of(
        instruction.operands, [&](ir::Value operand) { return !is_float(operand.type) || needed_.values[operand.id]; });
  }

  NeededDoubles needed_;
};

}  // namespace

ir::Kernel resolve_types(const ir::Kernel& traced, bool has_doubles) {
  NeededDoubles needed =
      has_doubles ? NeededDoubles{std::vector(traced.value_count, true), std::vector(traced.slots.size(), true)}
                  : DoubleFinder(traced).run();
  return TypeResolver(traced, std::move(needed)).run();
}

}  // namespace polykern::core
