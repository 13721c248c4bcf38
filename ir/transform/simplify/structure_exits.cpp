#include "ir/transform/simplify/structure_exits.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace polykern::ir {
namespace {

void append(Region& region, Region more) { std::ranges::move(more, std::back_inserter(region)); }

/// Turns the body of one block, which holds no other, into plain code.
class BlockOpener {
 public:
  BlockOpener(Kernel& kernel, std::uint32_t label) : kernel_(kernel), label_(label) {}

  Region open(Region body) {
    seal(body, true);
    if (!flag_) return body;
    Region opened;
    set_flag(opened, false);
    append(opened, std::move(body));
    return opened;
  }

 private:
  [[nodiscard]] bool is_exit(const Instruction& instruction) const {
    return instruction.op == Op::break_ && instruction.target == label_;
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
    const Value value{kernel_.value_count++, Type::boolean};
    region.push_back({.op = Op::constant, .result = value, .immediate = left ? 1U : 0U});
    region.push_back({.op = Op::store, .operands = {value}, .target = flag()});
  }

  void branch_on_flag(Region& region, Region if_left, Region if_not) {
    const Value left{kernel_.value_count++, Type::boolean};
    region.push_back({.op = Op::load, .result = left, .target = flag()});
    Instruction& branch = region.emplace_back(Instruction{.op = Op::if_, .operands = {left}});
    branch.regions.push_back(std::move(if_left));
    branch.regions.push_back(std::move(if_not));
  }

  /// Makes the exits in a region skip the rest of it. Unless it is the `last` code of the block, they set the flag too.
  void seal(Region& region, bool last) {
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
    if (is_loop(exiting)) {
      leave_loop(exiting.regions[0], exiting.target);
    } else {
      const bool then_ends = falls_through(exiting.regions[0]);
      const bool otherwise_ends = falls_through(exiting.regions[1]);
      if (then_ends != otherwise_ends) append(exiting.regions[then_ends ? 0 : 1], std::exchange(rest, {}));
      if (!then_ends || !otherwise_ends) rest = {};
      for (Region& arm : exiting.regions) seal(arm, last && rest.empty());
    }
    if (rest.empty()) return;
    seal(rest, last);
    branch_on_flag(region, {}, std::move(rest));
  }

  /// Makes the exits in a region set the flag and leave the loop `innermost`, which is around it.
  void leave_loop(Region& region, std::uint32_t innermost) {
    const Instruction leave{.op = Op::break_, .target = innermost};
    for (Instruction& instruction : std::exchange(region, {})) {
      if (is_exit(instruction)) {
        set_flag(region, true);
        region.push_back(leave);
        continue;
      }
      const bool exits = may_exit(instruction);
      const bool loops = is_loop(instruction);
      if (exits) {
        for (Region& nested : instruction.regions) leave_loop(nested, loops ? instruction.target : innermost);
      }
      region.push_back(std::move(instruction));
      if (exits && loops) branch_on_flag(region, {leave}, {});
    }
  }

  Kernel& kernel_;
  std::uint32_t label_;
  std::optional<std::uint32_t> flag_;
};

/// Points at `block` every jump of this kind that reaches `loop` from a loop inside it. Says whether there was one.
bool redirect_deep_jumps(Region& region, Op jump, std::uint32_t loop, std::uint32_t block, bool deep) {
  bool found = false;
  for (Instruction& instruction : region) {
    if (deep && instruction.op == jump && instruction.target == loop) {
      instruction.op = Op::break_;
      instruction.target = block;
      found = true;
    }
    for (Region& nested : instruction.regions) {
      found = redirect_deep_jumps(nested, jump, loop, block, deep || is_loop(instruction)) || found;
    }
  }
  return found;
}

void structure(Kernel& kernel, Region& region) {
  for (Instruction& instruction : std::exchange(region, {})) {
    for (Region& nested : instruction.regions) structure(kernel, nested);
    const std::uint32_t label = instruction.target;
    if (instruction.op == Op::block) {
      append(region, BlockOpener(kernel, label).open(std::move(instruction.regions[0])));
      continue;
    }
    // To continue a loop is to leave a block around its body, and to break it is to leave a block around it all.
    const std::uint32_t block = kernel.label_count;
    if (is_loop(instruction) && redirect_deep_jumps(instruction.regions[0], Op::continue_, label, block, false)) {
      instruction.regions[0] = BlockOpener(kernel, block).open(std::move(instruction.regions[0]));
    }
    const bool deep_break =
        is_loop(instruction) && redirect_deep_jumps(instruction.regions[0], Op::break_, label, block, false);
    Region alone;
    alone.push_back(std::move(instruction));
    append(region, deep_break ? BlockOpener(kernel, block).open(std::move(alone)) : std::move(alone));
  }
  // An opened block may end in a jump to a label further out.
  const auto jump = std::ranges::find_if(
      region, [](const Instruction& entry) { return entry.op == Op::break_ || entry.op == Op::continue_; });
  if (jump != region.end()) region.erase(jump + 1, region.end());
}

}  // namespace

Kernel structure_exits(const Kernel& kernel) {
  Kernel structured = kernel;
  structure(structured, structured.body);
  return structured;
}

}  // namespace polykern::ir
