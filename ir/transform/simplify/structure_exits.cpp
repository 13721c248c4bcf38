// Removes blocks, and jumps that leave more than the innermost loop: no shading language has them. What a jump would
// skip moves into the other arm of its branch or, where that is not possible, behind a flag.
//
//   block @0 {
//     if %c { A; break @0 }       =>      if %c { A } else { B }
//     B
//   }
#include "ir/transform/simplify/passes.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "ir/builder.hpp"

namespace polykern::ir {
namespace {

void append(Region& region, Region more) { std::ranges::move(more, std::back_inserter(region)); }

/// Turns the body of one block, which holds no other, into plain code.
class BlockRemover {
 public:
  BlockRemover(Kernel& kernel, Label label) : kernel_(kernel), label_(label) {}

  Region run(Region body) {
    skip_after_exits(body, true);
    if (!flag_) return body;
    Region plain;
    set_flag(plain, false);
    append(plain, std::move(body));
    return plain;
  }

 private:
  [[nodiscard]] bool is_exit(const Instruction& instruction) const {
    return instruction.op == Op::break_ && instruction.label() == label_;
  }

  [[nodiscard]] bool may_exit(const Instruction& instruction) const {
    return is_exit(instruction) || std::ranges::any_of(instruction.regions, [&](const Region& region) {
             return jumps_to(region, Op::break_, label_);
           });
  }

  std::uint32_t flag() {
    if (!flag_) {
      flag_ = static_cast<std::uint32_t>(kernel_.slots.size());
      kernel_.slots.push_back({.type = Type::boolean});
    }
    return *flag_;
  }

  void set_flag(Region& region, bool left) {
    Builder constants(Kernel{});
    Instruction& constant = region.emplace_back(constants.definition(constants.boolean(left)));
    constant.result.id = kernel_.value_count++;
    region.emplace_back(Instruction{.op = Op::store, .operands = {constant.result}}).set_slot(flag());
  }

  void branch_on_flag(Region& region, Region if_left, Region if_not) {
    const Value left{kernel_.value_count++, Type::boolean};
    region.emplace_back(Instruction{.op = Op::load, .result = left}).set_slot(flag());
    Instruction& branch = region.emplace_back(Instruction{.op = Op::if_, .operands = {left}});
    branch.regions.push_back(std::move(if_left));
    branch.regions.push_back(std::move(if_not));
  }

  /// Makes the exits in a region skip the rest of it. Unless it is the `last` code of the block, they set the flag too.
  void skip_after_exits(Region& region, bool last) {
    const auto first = std::ranges::find_if(region, [&](const Instruction& entry) { return may_exit(entry); });
    if (first == region.end()) return;
    if (is_exit(*first)) {
      region.pop_back();
      if (!last) set_flag(region, true);
      return;
    }
    Region rest(std::make_move_iterator(first + 1), std::make_move_iterator(region.end()));
    region.erase(first + 1, region.end());
    Instruction& exiting = region.back();
    if (exiting.is(Trait::loop)) {
      leave_loop(exiting.regions[0], exiting.label());
    } else {
      const bool then_ends = falls_through(exiting.regions[0]);
      const bool otherwise_ends = falls_through(exiting.regions[1]);
      if (then_ends != otherwise_ends) append(exiting.regions[then_ends ? 0 : 1], std::exchange(rest, {}));
      if (!then_ends || !otherwise_ends) rest = {};
      for (Region& arm : exiting.regions) skip_after_exits(arm, last && rest.empty());
    }
    if (rest.empty()) return;
    skip_after_exits(rest, last);
    branch_on_flag(region, {}, std::move(rest));
  }

  /// Makes the exits in a region set the flag and leave the loop `innermost`, which is around it.
  void leave_loop(Region& region, Label innermost) {
    Instruction leave{.op = Op::break_};
    leave.set_label(innermost);
    for (Instruction& instruction : std::exchange(region, {})) {
      if (is_exit(instruction)) {
        set_flag(region, true);
        region.push_back(leave);
        continue;
      }
      const bool exits = may_exit(instruction);
      const bool loops = instruction.is(Trait::loop);
      if (exits) {
        for (Region& nested : instruction.regions) leave_loop(nested, loops ? instruction.label() : innermost);
      }
      region.push_back(std::move(instruction));
      if (exits && loops) branch_on_flag(region, {leave}, {});
    }
  }

  Kernel& kernel_;
  Label label_;
  std::optional<std::uint32_t> flag_;
};

/// Points at `block` every jump of this kind that reaches `loop` from a loop inside it. Says whether there was one.
bool redirect_deep_jumps(Region& region, Op jump, Label loop, Label block, bool deep) {
  bool found = false;
  for (Instruction& instruction : region) {
    if (deep && instruction.op == jump && instruction.label() == loop) {
      instruction.op = Op::break_;
      instruction.set_label(block);
      found = true;
    }
    for (Region& nested : instruction.regions) {
      found = redirect_deep_jumps(nested, jump, loop, block, deep || instruction.is(Trait::loop)) || found;
    }
  }
  return found;
}

void structure(Kernel& kernel, Region& region) {
  for (Instruction& instruction : std::exchange(region, {})) {
    for (Region& nested : instruction.regions) structure(kernel, nested);
    const Label label = instruction.names(Names::label) ? instruction.label() : 0;
    if (instruction.op == Op::block) {
      append(region, BlockRemover(kernel, label).run(std::move(instruction.regions[0])));
      continue;
    }
    // To continue a loop is to leave a block around its body, and to break it is to leave a block around it all.
    const Label block = kernel.label_count;
    if (instruction.is(Trait::loop) &&
        redirect_deep_jumps(instruction.regions[0], Op::continue_, label, block, false)) {
      instruction.regions[0] = BlockRemover(kernel, block).run(std::move(instruction.regions[0]));
    }
    const bool deep_break =
        instruction.is(Trait::loop) && redirect_deep_jumps(instruction.regions[0], Op::break_, label, block, false);
    Region alone;
    alone.push_back(std::move(instruction));
    append(region, deep_break ? BlockRemover(kernel, block).run(std::move(alone)) : std::move(alone));
  }
  // The body of a removed block may end in a jump to a label further out.
  const auto jump = std::ranges::find_if(region, [](const Instruction& entry) { return entry.is(Trait::jump); });
  if (jump != region.end()) region.erase(jump + 1, region.end());
}

}  // namespace

Kernel structure_exits(const Kernel& kernel) {
  Kernel structured = kernel;
  structure(structured, structured.body);
  return structured;
}

}  // namespace polykern::ir
