#include "ir/passes/legalize/hide_integers.hpp"

#include <optional>
#include <set>

#include "ir/passes/legalize/hidden_zero.hpp"

namespace polykern::ir {
namespace {

class IntegerHider : public HiddenZero {
 public:
  using HiddenZero::HiddenZero;

 protected:
  void rewrite(const Instruction& instruction) override {
    if (is_loop(instruction)) return rewrite_loop(instruction);
    const std::optional<Value> other = disguised(instruction);
    other ? replace(instruction.result, *other) : copy(instruction);
  }

 private:
  /// Nothing for an instruction that may stay as it is.
  std::optional<Value> disguised(const Instruction& instruction) {
    const std::vector<Value> x = mapped_operands(instruction);
    const Type type = instruction.result.type;
    // A signed byte that was just read is converted to a float with its sign, though it has become a u32.
    if (instruction.op == Op::convert && is_float(type) && x[0].type == Type::u32 &&
        builder().definition(x[0]).op == Op::convert) {
      return builder().convert(type, hidden(x[0]));
    }
    if (!is_integer(type)) return std::nullopt;
    const auto is = [&](Op op, std::size_t operand, std::int64_t number) {
      return instruction.op == op && builder().constant_of(x[operand]) == Constant::of_integer(type, number);
    };
    if (instruction.op == Op::neg || is(Op::mul, 1, -1)) return builder().apply(Op::sub, {zero(type), x[0]});
    if (is(Op::sub, 0, 0)) return builder().apply(Op::sub, {zero(type), x[1]});
    if (instruction.op == Op::bit_not || is(Op::bit_xor, 1, -1)) {
      return builder().apply(Op::bit_xor, {x[0], hidden(builder().constant(Constant::of_integer(type, -1)))});
    }
    if (is(Op::select, 1, 1) && is(Op::select, 2, 0)) return builder().select(x[0], x[1], zero(type));
    if (is(Op::select, 1, 0) && is(Op::select, 2, 1)) return builder().select(x[0], zero(type), x[2]);
    return std::nullopt;
  }

  /// The driver cannot work out its length from two ends that share a term. With a `break`, any variable may count.
  void rewrite_loop(const Instruction& loop) {
    if (jumps_to(loop.regions[0], Op::break_, loop.target)) {
      for (const std::uint32_t slot : integers_changed_in(loop.regions[0])) {
        builder().store(slot, hidden(builder().load(slot)));
      }
    }
    const std::vector<Value> ends = mapped_operands(loop);
    if (ends.empty() || builder().constant_of(ends[0]) || builder().constant_of(ends[1])) return copy(loop);
    builder().for_(hidden(ends[0]), ends[1], loop.step(), [&](Value counter, Label label) {
      replace(loop.result, counter);
      replace_label(loop.target, label);
      rewrite_region(loop.regions[0]);
    });
  }

  [[nodiscard]] std::set<std::uint32_t> integers_changed_in(const Region& body) const {
    std::set<std::uint32_t> slots;
    walk(body, [&](const Instruction& store) {
      if (store.op == Op::store && store.index_count() == 0 && is_integer(source().slots[store.target].type))
        slots.insert(store.target);
    });
    return slots;
  }
};

}  // namespace

Kernel hide_integers(const Kernel& kernel) { return IntegerHider(kernel).run(); }

}  // namespace polykern::ir
