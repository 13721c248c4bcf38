#include "core/lambda/needed_doubles.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "ir/evaluate.hpp"

namespace polykern::core {
namespace {

using ir::Op;

/// How a number comes from integers and constants. Each is further from them than the one before.
enum class Descent : std::uint8_t {
  whole,
  ratio,  ///< With halves and quarters too, which f32 holds until they are large.
  root,   ///< Or a logarithm or a quotient. It can be rounded or compared exactly.
  rough,  ///< Anything else. A backend without f64 could not repeat its last digits, so it is f32 on all.
};

Descent descent_of(double constant) {
  if (ir::is_whole(constant)) return Descent::whole;
  return ir::is_whole(4 * constant) ? Descent::ratio : Descent::rough;
}

Descent descent_through(Op op, Descent furthest) {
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
    case Op::rem: return furthest <= Descent::ratio ? furthest : Descent::rough;
    case Op::div: return furthest <= Descent::ratio ? Descent::root : Descent::rough;
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::round:
    case Op::sign: return furthest == Descent::rough ? Descent::rough : Descent::whole;
    case Op::pow: return furthest == Descent::whole ? Descent::whole : Descent::rough;
    case Op::sqrt:
    case Op::cbrt:
    case Op::hypot:
    case Op::log2:
    case Op::log10: return furthest == Descent::whole ? Descent::root : Descent::rough;
    default: return Descent::rough;
  }
}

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
    iterate(all, &DoubleFinder::descend);
    std::ranges::reverse(all);
    iterate(all, &DoubleFinder::demand);
    return std::move(needed_);
  }

 private:
  /// Only a slot carries news against the order of the instructions, so `visit` says whether it has changed one.
  void iterate(const std::vector<const ir::Instruction*>& all, bool (DoubleFinder::*visit)(const ir::Instruction&)) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const ir::Instruction* instruction : all) changed = (this->*visit)(*instruction) || changed;
    }
  }

  [[nodiscard]] Descent furthest_operand(const ir::Instruction& instruction) const {
    Descent furthest = Descent::whole;
    for (const ir::Value operand : instruction.operands) furthest = std::max(furthest, values_[operand.id]);
    return furthest;
  }

  bool descend(const ir::Instruction& instruction) {
    if (instruction.op == Op::store) {
      const Descent before = slots_[instruction.slot()];
      slots_[instruction.slot()] = std::max(before, furthest_operand(instruction));
      return slots_[instruction.slot()] != before;
    }
    if (!instruction.result || !is_float(instruction.result.type)) return false;
    Descent& descent = values_[instruction.result.id];
    if (instruction.op == Op::constant) {
      const double constant = instruction.constant().real();
      descent = descent_of(constant);
      small_[instruction.result.id] = std::abs(constant) < 0x1p24;
    } else if (instruction.result.type == ir::Type::f32) {
      descent = Descent::rough;
    } else {
      descent = instruction.op == Op::load ? slots_[instruction.slot()]
                                           : descent_through(instruction.op, furthest_operand(instruction));
    }
    return false;
  }

  /// Whether a last digit of an operand can decide the result, even one that is then rounded to f32.
  [[nodiscard]] bool shows_digits(const ir::Instruction& instruction) const {
    const Op op = instruction.op;
    if (op == Op::add || op == Op::sub) {
      return furthest_operand(instruction) == Descent::whole &&
             std::ranges::none_of(instruction.operands, [&](ir::Value operand) { return small_[operand.id]; });
    }
    const bool decides = op == Op::rem || info(op).typing == ir::Typing::compare ||
                         (op == Op::convert && is_integer(instruction.result.type));
    return decides && furthest_operand(instruction) <= (op == Op::rem ? Descent::ratio : Descent::root);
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
  std::vector<Descent> values_;
  std::vector<Descent> slots_;
  std::vector<bool> small_;  ///< The constants that cannot cancel an integer which f32 has rounded.
  NeededDoubles needed_;
};

}  // namespace

NeededDoubles needed_doubles(const ir::Kernel& traced) { return DoubleFinder(traced).run(); }

}  // namespace polykern::core
