#include "ir/transform/check_bounds.hpp"

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

class BoundsChecker final : public Rewriter {
 public:
  explicit BoundsChecker(const Kernel& kernel) : Rewriter(kernel), failed_(builder().add_slot({Type::boolean})) {
    builder().outline().report_out_of_range = false;
  }

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (&region == &source().body) builder().if_(builder().load(failed_), [&] { builder().fail(Failure::mistake); });
  }

  void rewrite(const Instruction& instruction) override {
    Builder& out = builder();
    if (instruction.op == Op::loop) {
      // A search that has run off the end of its array would never stop.
      return copy_around(instruction, [&] {
        out.if_(out.load(failed_), [&] { out.break_(mapped_label(instruction.label())); });
        rewrite_region(instruction.regions[0]);
      });
    }
    if (instruction.op == Op::read || instruction.op == Op::atomic) {
      for (std::size_t axis = 0; axis < source().inputs[instruction.input()].shape.size(); ++axis)
        check(instruction.operands[axis], out.length(instruction.input(), axis));
    } else if (instruction.index_count() > 0) {
      check(instruction.operands[0], out.constant(Type::i32, source().slots[instruction.slot()].length));
    }
    copy(instruction);
  }

 private:
  void check(Value old_index, Value length) {
    Builder& out = builder();
    const Value index = mapped(old_index);
    const Value outside =
        out.apply(Op::bit_or, {out.apply(Op::lt, {index, out.i32(0)}), out.apply(Op::le, {length, index})});
    out.store(failed_, out.apply(Op::bit_or, {out.load(failed_), outside}));
  }

  std::uint32_t failed_;
};

}  // namespace

Kernel check_bounds(const Kernel& kernel) { return BoundsChecker(kernel).run(); }

}  // namespace polykern::ir
