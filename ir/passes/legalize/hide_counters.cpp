#include "ir/passes/legalize/hide_counters.hpp"

#include <set>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

class CounterHider : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const Instruction& instruction) override {
    if (!is_loop(instruction)) return copy(instruction);
    if (jumps_to(instruction.regions[0], Op::break_, instruction.target)) {
      for (const std::uint32_t slot : integers_changed_in(instruction.regions[0])) {
        builder().store(slot, hidden(builder().load(slot)));
      }
    }
    const std::vector<Value> ends = mapped_operands(instruction);
    if (ends.empty() || builder().constant_of(ends[0]) || builder().constant_of(ends[1])) return copy(instruction);
    builder().for_(hidden(ends[0]), ends[1], instruction.step(), [&](Value counter, Label label) {
      replace(instruction.result, counter);
      replace_label(instruction.target, label);
      rewrite_region(instruction.regions[0]);
    });
  }

 private:
  [[nodiscard]] std::set<std::uint32_t> integers_changed_in(const Region& body) const {
    std::set<std::uint32_t> slots;
    walk(body, [&](const Instruction& store) {
      if (store.op == Op::store && store.index_count() == 0 && is_integer(source().slots[store.target].type))
        slots.insert(store.target);
    });
    return slots;
  }

  Value hidden(Value value) {
    std::vector<Scalar>& scalars = builder().outline().scalars;
    // So narrow a range leaves what is known of the loop's length all but unchanged.
    if (scalars.size() == source().scalars.size()) scalars.push_back({Type::i32, {0, 1}});
    const Value zero = builder().scalar(static_cast<std::uint32_t>(scalars.size() - 1));
    return builder().apply(Op::add, {value, builder().convert(value.type, zero)});
  }
};

}  // namespace

Kernel hide_counters(const Kernel& kernel) { return CounterHider(kernel).run(); }

}  // namespace polykern::ir
