// An array that is only indexed by constants becomes separate variables. One that is filled with constants before it is
// read, and never changed, becomes a table that all cells share.
//
//   store $0[1], %a              store $2, %a
//   %b = load $0[1]      =>      %b = load $2
#include "ir/transform/simplify/passes.hpp"

#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

struct ArrayUse {
  bool constant_indices = true;
  bool constant_contents = true;
  bool loaded = false;
  const Region* filled_in = nullptr;
  bool in_scope = false;  ///< The walk is inside that region.
  std::map<std::uint32_t, std::uint64_t> contents;
};

class ArraySplitter : public Rewriter {
 public:
  explicit ArraySplitter(const Kernel& kernel)
      : Rewriter(kernel), definitions_(definitions(kernel)), uses_(kernel.slots.size()) {
    collect_uses(kernel.body);
    for (std::size_t slot = 0; slot < uses_.size(); ++slot) {
      if (!becomes_table(slot)) continue;
      std::vector<std::uint64_t>& table = builder().outline().slots[slot].table;
      table.resize(kernel.slots[slot].length);
      for (const auto& [index, bits] : uses_[slot].contents) table[index] = bits;
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (!accesses_array(instruction)) return copy(instruction);
    const std::uint32_t slot = instruction.slot();
    if (!uses_[slot].constant_indices) {
      if (instruction.op == Op::load || !becomes_table(slot)) copy(instruction);
      return;
    }
    const auto [entry, fresh] = elements_.try_emplace({slot, constant_index(instruction).value_or(0)});
    if (fresh) entry->second = builder().add_slot({.type = source().slots[slot].type});
    if (instruction.op == Op::load) {
      replace(instruction.result, builder().load(entry->second));
    } else {
      builder().store(entry->second, mapped(instruction.operands[1]));
    }
  }

 private:
  [[nodiscard]] bool accesses_array(const Instruction& instruction) const {
    return instruction.names(Names::slot) && source().slots[instruction.slot()].length > 0 &&
           source().slots[instruction.slot()].table.empty();
  }

  [[nodiscard]] bool becomes_table(std::size_t slot) const {
    return !uses_[slot].constant_indices && uses_[slot].constant_contents && !uses_[slot].contents.empty();
  }

  /// If it is in range.
  [[nodiscard]] std::optional<std::uint32_t> constant_index(const Instruction& access) const {
    const Instruction& def = *definitions_[access.operands[0].id];
    const double index = def.op == Op::constant ? std::trunc(def.constant().real()) : -1;
    const bool inside = index >= 0 && index < source().slots[access.slot()].length;
    return inside ? std::optional(static_cast<std::uint32_t>(index)) : std::nullopt;
  }

  void collect_uses(const Region& region) {
    std::vector<ArrayUse*> filled_here;
    for (const Instruction& instruction : region) {
      for (const Region& nested : instruction.regions) collect_uses(nested);
      if (!accesses_array(instruction)) continue;
      ArrayUse& use = uses_[instruction.slot()];
      const auto index = constant_index(instruction);
      use.constant_indices = use.constant_indices && index;
      if (instruction.op == Op::load) {
        use.loaded = true;
        use.constant_contents = use.constant_contents && use.in_scope;
        continue;
      }
      if (use.filled_in == nullptr) {
        use.filled_in = &region;
        use.in_scope = true;
        filled_here.push_back(&use);
      }
      const Instruction& value = *definitions_[instruction.operands[1].id];
      use.constant_contents =
          use.constant_contents && index && value.op == Op::constant && !use.loaded && use.filled_in == &region;
      if (use.constant_contents) use.contents[index.value_or(0)] = value.constant().bits;
    }
    for (ArrayUse* use : filled_here) use->in_scope = false;
  }

  std::vector<const Instruction*> definitions_;
  std::vector<ArrayUse> uses_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> elements_;
};

}  // namespace

Kernel split_arrays(const Kernel& kernel) { return ArraySplitter(kernel).run(); }

}  // namespace polykern::ir
