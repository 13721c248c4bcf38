// ESSL 1.00 promises only array indices that are made of constants and loop counters, and has no constant arrays.
// This turns any other access into comparisons. Afterwards every index is in range, and no table is used.
//
//   %1 = load $0[%0]      =>      %1 = select (lt %0, 1), (load $0[0]), (load $0[1])
//   store $0[%0], %1      =>      store $0[0], (select (eq %0, 0), %1, (load $0[0])); ...
//
// For a long array, a loop first finds the block of 16 that holds the index.
#include "backends/gles2/texels/passes.hpp"

#include <algorithm>
#include <functional>

#include "backends/gles2/texels/emulate/shader_builder.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

constexpr std::uint32_t kBlock = 16;
constexpr std::uint32_t kLongArray = 64;

class IndexSelector : public Rewriter {
 public:
  IndexSelector(const Kernel& kernel, bool counter_indices)
      : Rewriter(kernel), counter_indices_(counter_indices), ranges_(kernel), definitions_(definitions(kernel)) {
    for (Slot& slot : builder().outline().slots) {
      if (is_long(slot)) slot.length = (slot.length + kBlock - 1) / kBlock * kBlock;
    }
  }

 protected:
  void rewrite(const Instruction& access) override {
    if (access.op == Op::read || access.index_count() == 0) return copy(access);
    const Slot& slot = source().slots[access.slot()];
    const bool in_range = access.in_range(0) || Bounds{0, slot.length - 1}.contains(ranges_.at(access, 0));
    const Term index = term(mapped(access.operands[0]));
    const bool direct = in_range && slot.table.empty() && is_plain(access.operands[0], 3);
    if (access.op == Op::store) {
      const Term value = term(mapped(access.operands[1]));
      return direct ? store(access.slot(), index, value) : scatter(access.slot(), index, value);
    }
    const Term value = direct ? load(access.slot(), index) : gather(access.slot(), index);
    replace(access.result, (in_range ? value : select((index >= 0) & (index < slot.length), value, 0)).value);
  }

 private:
  [[nodiscard]] bool is_long(const Slot& slot) const {
    return counter_indices_ && slot.length > kLongArray && slot.table.empty();
  }

  /// A short sum of constants, counters and their products, whose parts are so small that no later pass adds to it.
  [[nodiscard]] bool is_plain(Value index, int depth) const {
    if (!Bounds{-(1 << 15), 1 << 15}.contains(ranges_.of(index))) return false;
    const Instruction& definition = *definitions_[index.id];
    if (definition.op == Op::constant) return true;
    if (!counter_indices_) return false;
    if (definition.op == Op::for_)
      return std::ranges::all_of(definition.operands, [&](Value end) { return is_plain(end, 0); });
    if (depth == 0 || (definition.op != Op::add && definition.op != Op::sub && definition.op != Op::mul)) return false;
    return std::ranges::all_of(definition.operands, [&](Value operand) {
      return is_plain(operand, definition.op == Op::mul ? 0 : depth - 1);
    });
  }

  Term term(Value value) { return ir::term(builder(), value); }

  Term load(std::uint32_t slot, Term index) { return term(builder().load(slot, index.value, Indices::in_range)); }

  void store(std::uint32_t slot, Term index, Term value) {
    builder().store(slot, index.value, value.value, Indices::in_range);
  }

  /// Calls `visit` with the first index and the length of a stretch that holds the index, if any does.
  void near(std::uint32_t slot, Term index, const std::function<void(Term, std::uint32_t)>& visit) {
    const std::uint32_t length = builder().outline().slots[slot].length;
    if (!is_long(source().slots[slot])) return visit(index.like(0), length);
    builder().for_(builder().i32(0), builder().constant(Type::i32, length), kBlock, [&](Value first, Label label) {
      builder().if_((index < term(first) + kBlock).value, [&] {
        visit(term(first), kBlock);
        builder().break_(label);
      });
    });
  }

  Term gather(std::uint32_t slot, Term index) {
    const std::uint32_t result = builder().add_slot({source().slots[slot].type});
    near(slot, index, [&](Term first, std::uint32_t count) {
      std::vector<Term> values(count);
      for (std::uint32_t offset = 0; offset < count; ++offset) values[offset] = load(slot, first + offset);
      builder().store(result, choose(index - first, values).value);
    });
    return term(builder().load(result));
  }

  void scatter(std::uint32_t slot, Term index, Term value) {
    near(slot, index, [&](Term first, std::uint32_t count) {
      for (std::uint32_t offset = 0; offset < count; ++offset) {
        const Term here = first + offset;
        store(slot, here, select(equal(index, here), value, load(slot, here)));
      }
    });
  }

  bool counter_indices_;
  Ranges ranges_;
  std::vector<const Instruction*> definitions_;
};

}  // namespace

Kernel index_by_selection(const Kernel& kernel, bool counter_indices) {
  return IndexSelector(kernel, counter_indices).run();
}

}  // namespace polykern::gles2::texels
