// Optimisation barriers that keep a driver from changing what integer arithmetic gives.
//
// NVIDIA 580 makes a negation or an inversion a flag on the next instruction's operand, and loses some of those
// flags: in the end of a loop that it unrolls, and in the `min` or `max` of three. So it must find neither, not even in
// `1 - x - 1`, in `x * -2 + x`, or in `x ^ i` once it knows the counter. Its GL makes a negation of `c ? 1 : 0` too.
//
//   %1 = neg %0                               %1 = sub %zero, %0
//   %2 = sub 1, %0                   =>       %2 = sub (bit_xor %zero, 1), %0
//   %3 = mul %0, -2                           %3 = mul %0, (bit_xor %zero, -2)
//   %4 = for @0 %1, %2 step 1 {               %4 = for @0 (bit_xor %1, %zero), (bit_xor %2, %zero) step 1 {
#include "backends/gpu/quirks/passes/passes.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "backends/gpu/quirks/passes/opaque_zero.hpp"
#include "ir/analysis/ranges.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class IntegerBarriers : public OpaqueZero {
 public:
  explicit IntegerBarriers(const Kernel& kernel) : OpaqueZero(kernel), unknown_(kernel.value_count) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (is_loop(instruction)) return rewrite_loop(instruction);
    const std::optional<Value> other = with_barrier(instruction);
    other ? replace(instruction.result, *other) : copy(instruction);
    if (instruction.result) unknown_[instruction.result.id] = gives_unknown(instruction, other.has_value());
  }

 private:
  /// Whether no driver can work out the result, even after it has unrolled the loops.
  bool gives_unknown(const Instruction& instruction, bool has_barrier) {
    const Op op = instruction.op;
    // A read that may be out of range may be a known zero.
    if (op == Op::fetch || op == Op::fetch_wide)
      return builder().constant_of(mapped(instruction.operands[1])) == Constant{Type::boolean, 1};
    if (op != Op::add && op != Op::sub && op != Op::mul && op != Op::bit_xor && op != Op::convert && op != Op::part)
      return false;
    return has_barrier || std::ranges::any_of(instruction.operands, [&](Value x) { return unknown_[x.id]; });
  }

  /// Nothing for an instruction that may stay as it is.
  std::optional<Value> with_barrier(const Instruction& instruction) {
    const std::vector<Value> x = mapped_operands(instruction);
    const Type type = instruction.result.type;
    // A signed byte that was just read is converted to a float with its sign, though it has become a u32.
    if (instruction.op == Op::convert && is_float(type) && is_unsigned(x[0].type) &&
        builder().definition(x[0]).op == Op::convert) {
      return builder().convert(type, opaque(x[0]));
    }
    if (!is_integer(type)) return std::nullopt;
    const auto is = [&](Op op, std::size_t operand, std::int64_t number) {
      return instruction.op == op && builder().constant_of(x[operand]) == Constant::of_integer(type, number);
    };
    if (instruction.op == Op::neg) return builder().apply(Op::sub, {zero(type), x[0]});
    if (instruction.op == Op::sub && !builder().constant_of(x[1]))
      return builder().apply(Op::sub, {opaque_bits(x[0]), x[1]});
    if (instruction.op == Op::bit_not)
      return builder().apply(Op::bit_xor, {x[0], opaque(builder().constant(Constant::of_integer(type, -1)))});
    if (instruction.op == Op::mul || instruction.op == Op::div || instruction.op == Op::bit_xor)
      return without_negative_constants(instruction, x);
    if (is(Op::select, 1, 1) && is(Op::select, 2, 0)) return builder().select(x[0], x[1], zero(type));
    if (is(Op::select, 1, 0) && is(Op::select, 2, 1)) return builder().select(x[0], zero(type), x[2]);
    return std::nullopt;
  }

  /// Makes each operand opaque that the driver may find to be a negative constant, unless that would settle the result.
  std::optional<Value> without_negative_constants(const Instruction& instruction, const std::vector<Value>& operands) {
    std::vector<Value> x = operands;
    for (const std::size_t side : {0U, 1U}) {
      if (unknown_[instruction.operands[side].id] || builder().constant_of(operands[1 - side]) ||
          !may_set_sign_bit(instruction, side))
        continue;
      // The zeros of two operands must not cancel.
      x[side] = instruction.op == Op::bit_xor ? opaque(x[side]) : opaque_bits(x[side]);
    }
    return x == operands ? std::nullopt : std::optional(builder().apply(instruction.op, x));
  }

  bool may_set_sign_bit(const Instruction& instruction, std::size_t side) {
    const Value operand = mapped(instruction.operands[side]);
    const std::optional<Constant> constant = builder().constant_of(operand);
    if (!constant && !ranges_) ranges_.emplace(source());
    const Bounds bounds = constant ? Bounds::exactly(constant->integer()) : ranges_->at(instruction, side);
    return bounds.low < 0 || bounds.high > bounds_of(operand.type == Type::u32 ? Type::i32 : operand.type).high;
  }

  /// The driver cannot work out its length from two ends that share a term. With a `break`, any variable may count.
  void rewrite_loop(const Instruction& loop) {
    if (jumps_to(loop.regions[0], Op::break_, loop.label())) {
      for (const std::uint32_t slot : integers_changed_in(loop.regions[0])) {
        builder().store(slot, opaque_bits(builder().load(slot)));
      }
    }
    std::vector<Value> ends = mapped_operands(loop);
    if (ends.empty() || builder().constant_of(ends[1])) return copy(loop);
    if (!builder().constant_of(ends[0])) ends[0] = opaque_bits(ends[0]);
    builder().for_(ends[0], opaque_bits(ends[1]), loop.step(), [&](Value counter, Label label) {
      replace(loop.result, counter);
      replace_label(loop.label(), label);
      rewrite_region(loop.regions[0]);
    });
  }

  [[nodiscard]] std::set<std::uint32_t> integers_changed_in(const Region& body) const {
    std::set<std::uint32_t> slots;
    walk(body, [&](const Instruction& store) {
      if (store.op == Op::store && store.index_count() == 0 && is_integer(source().slots[store.slot()].type))
        slots.insert(store.slot());
    });
    return slots;
  }

  std::optional<Ranges> ranges_;  ///< Made on first need: most kernels with fixed shapes have none.
  std::vector<bool> unknown_;     ///< By the source's values.
};

}  // namespace

Kernel add_integer_barriers(const Kernel& kernel) { return IntegerBarriers(kernel).run(); }

}  // namespace polykern::gpu
