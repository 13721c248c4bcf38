#include "ir/lower/wide/soften_doubles.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "ir/lower/wide/soft_double.hpp"
#include "ir/lower/wide/split_integers.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

constexpr std::array kParts{&SoftDouble::real, &SoftDouble::floor, &SoftDouble::floored, &SoftDouble::whole,
                            &SoftDouble::slack};

/// A slot starts as zeros, which must be a whole 0. So it holds the opposite of each flag.
Term flipped(Term part) { return part.type() == Type::boolean ? !part : part; }

class Softener : public Rewriter {
 public:
  explicit Softener(const Kernel& kernel)
      : Rewriter(kernel),
        lost_(builder().add_slot({.type = Type::boolean})),
        soft_(builder(), [this](Term condition) { give_up(condition); }),
        numbers_(kernel.value_count) {
    for (std::uint32_t slot = 0; slot < kernel.slots.size(); ++slot) {
      if (kernel.slots[slot].type == Type::f64) add_parts(slot);
    }
  }

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (&region == &source().body && may_give_up_)
      builder().if_(builder().load(lost_), [&] { builder().fail(Failure::too_large); });
  }

  void rewrite(const Instruction& instruction) override {
    const bool takes_double = std::ranges::count(instruction.operands, Type::f64, &Value::type) > 0;
    const Op op = instruction.op;
    if (op == Op::loop) {
      loop(instruction);
    } else if (!takes_double && instruction.result.type != Type::f64) {
      copy(instruction);
    } else if (op == Op::load || op == Op::store) {
      access(instruction);
    } else if (info(op).typing == Typing::special && op != Op::constant) {
      cross_interface(instruction);
    } else if (instruction.result.type == Type::f64) {
      numbers_[instruction.result.id] = compute(instruction);
    } else {
      replace(instruction.result, decide(instruction).value);
    }
  }

 private:
  void give_up(Term condition) {
    if (condition.known() == 0) return;
    may_give_up_ = true;
    builder().store(lost_, (condition.with(builder().load(lost_)) | condition).value);
  }

  /// On a wrong number, a loop might never end.
  void loop(const Instruction& instruction) {
    copy_around(instruction, [&] {
      rewrite_region(instruction.regions[0]);
      if (may_give_up_)
        builder().if_(builder().load(lost_), [&] { builder().break_(mapped_label(instruction.label())); });
    });
  }

  void add_parts(std::uint32_t slot) {
    const Slot& doubles = source().slots[slot];
    for (std::size_t part = 0; part < kParts.size(); ++part) {
      const auto of = [&](double value) { return flipped(soft_.constant(value).*kParts.at(part)).value; };
      Slot parts{.type = of(0).type, .length = doubles.length, .shared = doubles.shared};
      for (const std::uint64_t bits : doubles.table)
        parts.table.push_back(builder().definition(of(Constant{Type::f64, bits}.real())).constant().bits);
      slots_[slot].at(part) = builder().add_slot(std::move(parts));
    }
  }

  void access(const Instruction& instruction) {
    const Value index = mapped_index(instruction);
    SoftDouble& number = numbers_[(instruction.result ? instruction.result : instruction.operands.back()).id];
    for (std::size_t part = 0; const std::uint32_t slot : slots_.at(instruction.slot())) {
      Term& held = number.*kParts.at(part++);
      if (instruction.op == Op::load) held = flipped(term(builder(), builder().load(slot, index)));
      if (instruction.op == Op::store) builder().store(slot, index, flipped(held).value);
    }
  }

  /// For what takes a double from outside, or puts one there.
  void cross_interface(const Instruction& instruction) {
    Instruction clone = instruction;
    for (Value& operand : clone.operands) {
      operand = operand.type == Type::f64 ? soft_.bits_of(numbers_[operand.id]).reinterpreted(Type::f64).value
                                          : mapped(operand);
    }
    if (const Value result = builder().append(std::move(clone)))
      numbers_[instruction.result.id] = SoftDoubles::from_bits(term(builder(), result).reinterpreted(Type::i64));
  }

  SoftDouble compute(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::constant) return soft_.constant(instruction.constant().real());
    const auto number = [&](std::size_t index) { return numbers_[instruction.operands[index].id]; };
    const Term first = term(builder(), mapped(instruction.operands[0]));
    switch (op) {
      case Op::convert: return soft_.from(first);
      case Op::bitcast: return SoftDoubles::from_bits(first.to(Type::i64));
      case Op::select: return SoftDoubles::choose(first, number(1), number(2));
      case Op::fma: return soft_.apply(Op::add, soft_.apply(Op::mul, number(0), number(1)), number(2));
      default: return soft_.apply(op, number(0), number(instruction.operands.size() - 1));
    }
  }

  Term decide(const Instruction& instruction) {
    const SoftDouble& first = numbers_[instruction.operands[0].id];
    switch (instruction.op) {
      case Op::convert: return soft_.to(instruction.result.type, first);
      case Op::wrap: return soft_.wrapped(first);
      case Op::bitcast: return soft_.bits_of(first).to(instruction.result.type);
      default: return soft_.compare(instruction.op, first, numbers_[instruction.operands[1].id]);
    }
  }

  std::uint32_t lost_;  ///< The slot that says whether the cell has given up.
  bool may_give_up_ = false;
  SoftDoubles soft_;
  std::vector<SoftDouble> numbers_;
  std::map<std::uint32_t, std::array<std::uint32_t, kParts.size()>> slots_;
};

}  // namespace

Kernel soften_doubles(const Kernel& kernel) {
  // An f64 that is only moved keeps every bit as two words, where a `SoftDouble` would round its fraction.
  return is_splittable(kernel) ? kernel : promote_slots(Softener(kernel).run());
}

}  // namespace polykern::ir
