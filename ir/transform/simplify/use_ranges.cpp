// Drops the checks, clamps and comparisons that intervals decide, and marks the indices that are in range.
//
//   %1 = min %x, 639
//   %2 = read in0[%1]       =>      %2 = read in0[%x!]        (in a grid 640 wide)
#include "ir/transform/simplify/passes.hpp"

#include <bit>

#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

class RangeUser : public Rewriter {
 public:
  explicit RangeUser(const Kernel& kernel) : Rewriter(kernel), ranges_(kernel) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const Type type = instruction.result.type;
    const bool only_a_value = info(instruction.op).effect == Effect::pure || instruction.op == Op::load;
    if ((type == Type::boolean || is_integer(type)) && only_a_value && instruction.index_count() == 0) {
      if (const Value simpler = decided(instruction)) return replace(instruction.result, simpler);
    }
    if (instruction.op == Op::if_ && ranges_.at(instruction, 0).fixed()) {
      rewrite_region(instruction.regions[ranges_.at(instruction, 0).low != 0 ? 0 : 1]);
    } else if (instruction.index_count() > 0) {
      mark_indices(instruction);
    } else {
      copy(instruction);
    }
  }

 private:
  Value decided(const Instruction& instruction) {
    const Type type = instruction.result.type;
    const Op op = instruction.op;
    if (const Bounds result = ranges_.of(instruction.result); result.fixed()) {
      return builder().constant(Constant::of_integer(type, result.low));
    }
    if (info(op).typing != Typing::same) return {};
    const Bounds a = ranges_.at(instruction, 0);
    const Bounds b = ranges_.at(instruction, instruction.operands.size() - 1);
    const Value first = mapped(instruction.operands.front());
    const Value second = mapped(instruction.operands.back());
    if ((op == Op::min || op == Op::max) && (a.high <= b.low || b.high <= a.low)) {
      return (a.high <= b.low) == (op == Op::min) ? first : second;
    }
    if (const Value rest = op == Op::rem ? short_remainder(first, a, b) : Value()) return rest;
    if (a.low < 0) return {};
    if (op == Op::abs) return first;
    if ((op == Op::div || op == Op::rem) && b.fixed() && b.low > 0 && (b.low & (b.low - 1)) == 0) {
      const int shift = std::countr_zero(static_cast<std::uint64_t>(b.low));
      const Constant operand = Constant::of_integer(type, op == Op::div ? shift : b.low - 1);
      return builder().apply(op == Op::div ? Op::shr : Op::bit_and, {first, builder().constant(operand)});
    }
    return {};
  }

  /// None unless the dividend is within two periods.
  Value short_remainder(Value dividend, Bounds a, Bounds b) {
    if (b.low <= 0 || (a.low < 0 && (is_unsigned(dividend.type) || a.low <= -b.low))) return {};
    if (a.high < b.low) return dividend;
    return b.fixed() && (a.high / b.low) - (a.low / b.low) <= 1 ? wrapped_once(dividend, a, b.low) : Value();
  }

  /// A remainder whose quotient has two values at most, as `(x + 1) % width` has. As a comparison it is a border test
  /// like any other, which a scheduler can take out of the interior.
  Value wrapped_once(Value dividend, Bounds bounds, std::int64_t divisor) {
    const auto constant = [&](std::int64_t value) {
      return builder().constant(Constant::of_integer(dividend.type, value));
    };
    const std::int64_t below = bounds.low / divisor * divisor;
    const std::int64_t above = bounds.high / divisor * divisor;
    const Value early = builder().apply(Op::sub, {dividend, constant(below)});
    const Value late = builder().apply(Op::sub, {dividend, constant(above)});
    return builder().select(builder().apply(Op::lt, {dividend, constant(above)}), early, late);
  }

  void mark_indices(const Instruction& access) {
    Instruction marked = access;
    for (std::size_t axis = 0; axis < access.index_count(); ++axis) {
      const std::int64_t size = access.op == Op::read ? source().inputs[access.input()].shape[axis].low
                                                      : source().slots[access.slot()].length;
      if (Bounds{0, size - 1}.contains(ranges_.at(access, axis))) marked.set_in_range(axis);
    }
    copy(marked);
  }

  Ranges ranges_;
};

}  // namespace

Kernel use_ranges(const Kernel& kernel) { return RangeUser(kernel).run(); }

}  // namespace polykern::ir
