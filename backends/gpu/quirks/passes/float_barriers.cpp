// Optimisation barriers that keep a driver from changing what float arithmetic gives. Mesa folds `x * 0.0` and takes
// `x / 0.0` as undefined even when it is asked to be exact, and some targets have no way to ask.
//
//   %1 = mul %0, 0.0      =>      %1 = mul %0, (bitcast (bit_xor 0, %zero))
#include "backends/gpu/quirks/passes/passes.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "ir/lower/maths/formulas.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr std::size_t kOpaqueZeros = 2;

/// An integer constant with the bits of the float 1 or -1. Mesa's constants have no type, so a choice between one of
/// these and the bits of a zero gets the float's rule, and with it the other zero.
bool passes_for_a_unit(const Instruction& instruction) {
  const Type type = instruction.result.type;
  if (instruction.op != Op::constant || !is_integer(type)) return false;
  const Type real = is_integer64(type) ? Type::f64 : Type::f32;
  return std::abs(Constant{real, instruction.constant().bits}.real()) == 1;
}

class FloatBarrierRewriter : public Rewriter {
 public:
  explicit FloatBarrierRewriter(const Kernel& kernel) : Rewriter(kernel) {
    std::vector<Scalar>& scalars = builder().outline().scalars;
    for (Value& zero : zeros_) {
      scalars.push_back({Type::i32, bounds_of(Type::i32)});
      zero = builder().scalar(static_cast<std::uint32_t>(scalars.size() - 1));
    }
  }

 protected:
  Value opaque(Value value, std::size_t which_zero = 0) {
    const Term term{.builder = &builder(), .value = value};
    const Term zero = term.with(zeros_[which_zero]);
    if (value.type == Type::boolean) return unequal(select(term, zero.like(1), 0), zero).value;
    if (is_integer(value.type)) return binary(Op::bit_xor, term, zero.to(value.type)).value;
    const Term bits = bits_of(term);
    return from_bits(binary(Op::bit_xor, bits, zero.to(bits.type()))).value;
  }

  /// Gives each float variable its first zero, behind the barrier that `make_opaque` builds.
  void start_variables(const auto& make_opaque) {
    for (std::uint32_t index = 0; index < source().slots.size(); ++index) {
      const Slot& slot = source().slots[index];
      if (is_float(slot.type) && slot.length == 0)
        builder().store(index, make_opaque(builder().constant(slot.type, 0)));
    }
  }

 private:
  std::array<Value, kOpaqueZeros> zeros_{};
};

/// Puts a barrier where each float first appears.
class BarriersAtDefinitions : public FloatBarrierRewriter {
 public:
  BarriersAtDefinitions(const Kernel& kernel, FloatBarriers level, Fma fma)
      : FloatBarrierRewriter(kernel), level_(level), fma_(fma), definitions_(definitions(kernel)) {
    start_variables([&](Value zero) { return opaque(zero); });
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (level_ < FloatBarriers::values && (rewrite_negation(instruction) || rewrite_operands(instruction))) return;
    copy(instruction);
    const Value result = instruction.result;
    if (is_float(result.type) ? may_be_known(instruction)
                              : level_ == FloatBarriers::values && passes_for_a_unit(instruction))
      replace(result, opaque(mapped(result)));
  }

 private:
  /// NVIDIA's Vulkan takes `-abs(x) < 2.0` for true. Its GL takes `b - a` for `-(a - b)`, which differs if they are
  /// equal; and where it finds a value to be the opposite of another, as `-a * b` is of `a * b`, it gets its bits
  /// wrong.
  bool rewrite_negation(const Instruction& instruction) {
    const Op op = instruction.op;
    if ((op != Op::neg && op != Op::sub) || !is_float(instruction.result.type)) return false;
    const Term x{.builder = &builder(), .fma = fma_, .value = mapped(instruction.operands.back())};
    if (x.known() || (level_ == FloatBarriers::constants && (op == Op::sub || !may_have_known_sign(x.value))))
      return false;
    const Term minus_one = x.with(opaque(x.like(-1).value));
    const Term result =
        op == Op::neg ? x * minus_one : multiply_add(x, minus_one, x.with(mapped(instruction.operands[0])));
    replace(instruction.result, result.value);
    return true;
  }

  bool may_have_known_sign(Value value) {
    const Op op = builder().definition(value).op;
    return op == Op::abs || op == Op::exp || op == Op::select || op == Op::load;
  }

  /// For comparisons, and for the choices and variables through which a constant may reach one.
  bool rewrite_operands(const Instruction& instruction) {
    const Op op = instruction.op;
    const bool compares = info(op).typing == Typing::compare;
    if ((!compares && op != Op::select && op != Op::store) || !is_float(instruction.operands.back().type)) return false;
    Instruction twin = remapped(instruction);
    const bool opaque_test = compares && level_ == FloatBarriers::comparisons;
    // An optimiser takes `x != x` for false.
    if (opaque_test && op != Op::lt && !builder().constant_of(twin.operands[0]) &&
        !builder().constant_of(twin.operands[1]))
      twin.operands[1] = opaque(twin.operands[1], 1);
    // A positive literal is cheaper without a barrier, unless the driver may go on to compute with it.
    const bool may_be_settled = op == Op::store || (op == Op::select && !compares_floats(instruction.operands[0]));
    for (Value& operand : twin.operands) {
      const std::optional<Constant> known = is_float(operand.type) ? builder().constant_of(operand) : std::nullopt;
      if (known && (may_be_settled || known->real() < 0)) operand = opaque(operand);
    }
    const Value result = builder().append(std::move(twin));
    if (instruction.result) replace(instruction.result, opaque_test ? opaque(result) : result);
    return true;
  }

  [[nodiscard]] bool compares_floats(Value condition) const {
    const Instruction& test = *definitions_[condition.id];
    return info(test.op).typing == Typing::compare && is_float(test.operands[0].type);
  }

  bool may_be_known(const Instruction& instruction) {
    const std::vector<Value>& operands = instruction.operands;
    if (instruction.op == Op::constant) {
      const double value = instruction.constant().real();
      return level_ == FloatBarriers::values || value == 0 || value == -1 || std::isnan(value) ||
             (level_ == FloatBarriers::comparisons && value < 0);
    }
    if (instruction.op == Op::convert) return is_integer(operands[0].type);
    if (level_ == FloatBarriers::constants) {
      if (instruction.op == Op::load) return !source().slots[instruction.slot()].table.empty();
      return instruction.op == Op::fetch && builder().constant_of(mapped(operands[1])) == Constant{Type::boolean, 0};
    }
    switch (instruction.op) {
      case Op::native: return true;
      case Op::bitcast: return is_integer(operands[0].type);
      case Op::load: return !operands.empty();
      case Op::part: return builder().definition(mapped(operands[0])).op == Op::fetch_wide;
      case Op::atomic_at:
      case Op::fetch: return builder().constant_of(mapped(operands[1])) != Constant{Type::boolean, 1};
      default: return false;
    }
  }

  FloatBarriers level_;
  Fma fma_;
  std::vector<const Instruction*> definitions_;
};

/// Puts a barrier where each float is used. Two operands get different zeros, so that no driver recognises `x - x`.
class BarriersAtUses : public FloatBarrierRewriter {
 public:
  explicit BarriersAtUses(const Kernel& kernel) : FloatBarrierRewriter(kernel) {
    start_variables([&](Value zero) { return doubly_opaque(zero); });
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    // A zero also reaches choices and variables, and Mesa makes `-float(c)` of `c ? -1.0 : 0.0`.
    const bool is_zero =
        instruction.op == Op::constant && is_float(instruction.result.type) && instruction.constant().real() == 0;
    if (is_zero || passes_for_a_unit(instruction))
      return replace(instruction.result, doubly_opaque(builder().constant(instruction.constant())));
    if (info(instruction.op).typing == Typing::special || instruction.op == Op::bitcast ||
        !is_float(instruction.operands[0].type)) {
      return copy(instruction);
    }
    Instruction twin = instruction;
    for (std::size_t index = 0; Value & operand : twin.operands)
      operand = opaque(mapped(operand), index++ % kOpaqueZeros);
    const Value result = builder().append(std::move(twin));
    // An optimiser turns `!(a < b)` into `a >= b`.
    replace(instruction.result, result.type == Type::boolean ? opaque(result) : result);
  }

 private:
  /// With both zeros, since a later use cancels one of them.
  Value doubly_opaque(Value value) { return opaque(opaque(value), 1); }
};

}  // namespace

Kernel add_float_barriers(const Kernel& kernel, FloatBarriers level, Fma fma) {
  if (level == FloatBarriers::operations) return remove_dead(BarriersAtUses(kernel).run());
  return remove_dead(BarriersAtDefinitions(kernel, level, fma).run());
}

}  // namespace polykern::gpu
