#include "ir/analysis/reductions.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

namespace polykern::ir {
namespace {

using Slots = std::set<std::uint32_t>;

void keep_common(std::optional<Slots>& common, const std::optional<Slots>& path) {
  if (!path) return;
  if (!common) common = path;
  std::erase_if(*common, [&](std::uint32_t slot) { return !path->contains(slot); });
}

/// Adds to `early` the slots that may be loaded before they are stored to. Gives those that are surely stored to at the
/// region's end, if that is reached, and narrows `at_break` to those that are at each break.
std::optional<Slots> find_early_loads(const Region& region, Slots stored, Slots& early,
                                      std::optional<Slots>& at_break) {
  for (const Instruction& instruction : region) {
    std::optional<Slots> after;
    switch (instruction.op) {
      case Op::load:
        if (!stored.contains(instruction.slot())) early.insert(instruction.slot());
        continue;
      case Op::store: stored.insert(instruction.slot()); continue;
      case Op::break_: keep_common(at_break, stored); break;
      case Op::continue_: break;
      case Op::if_:
        for (const Region& arm : instruction.regions)
          keep_common(after, find_early_loads(arm, stored, early, at_break));
        break;
      case Op::for_: after = stored; [[fallthrough]];
      case Op::loop: find_early_loads(instruction.regions[0], stored, early, after); break;
      default: continue;
    }
    if (!after) return std::nullopt;
    stored = std::move(*after);
  }
  return stored;
}

class ReductionFinder {
 public:
  ReductionFinder(const Kernel& kernel, const Instruction& loop)
      : kernel_(kernel),
        body_(loop.regions[0]),
        definitions_(definitions(kernel)),
        carried_(carried_slots(kernel, loop)) {
    walk(body_, [&](const Instruction& instruction) {
      if (instruction.op == Op::load) loads_[instruction.slot()].push_back(&instruction);
      if (instruction.op == Op::store) stores_[instruction.slot()].push_back(&instruction);
      for (const Value operand : instruction.operands) users_[operand.id].push_back(&instruction);
    });
  }

  std::optional<LoopReductions> run() {
    if (std::ranges::any_of(stores_, [&](const auto& entry) { return kernel_.slots[entry.first].length > 0; })) {
      return std::nullopt;
    }
    LoopReductions found;
    Slots plain = carried_;
    for (const std::uint32_t slot : carried_) {
      const std::optional<Reduction> errors = errors_of(slot);
      if (!errors) continue;
      found.reductions.insert(found.reductions.end(), {{slot, Op::add, errors->identity, true}, *errors});
      plain.erase(slot);
      plain.erase(errors->slot);
    }
    for (const std::uint32_t slot : plain) {
      if (const std::optional<Search> search = as_search(slot)) {
        found.searches.push_back(*search);
      } else if (const std::optional<Reduction> reduction = as_reduction(slot)) {
        found.reductions.push_back(*reduction);
      }
    }
    return found.variables().size() == carried_.size() ? std::optional(found) : std::nullopt;
  }

 private:
  /// All that is computed from a slot within one iteration.
  struct Chain {
    std::set<std::uint32_t> values{};
    Slots slots{};
    std::set<const Instruction*> users{};
  };

  void follow(Value value, Chain& chain) {
    if (!chain.values.insert(value.id).second) return;
    for (const Instruction* user : users_[value.id]) {
      chain.users.insert(user);
      if (user->op == Op::store) follow(user->slot(), chain);
      if (user->result) follow(user->result, chain);
    }
  }

  void follow(std::uint32_t slot, Chain& chain) {
    if (!chain.slots.insert(slot).second) return;
    for (const Instruction* load : loads_[slot]) follow(load->result, chain);
  }

  /// The operation by which an instruction joins a term to the chain; `select` if it only passes the chain on.
  static std::optional<Op> link(const Instruction& user, const Chain& chain) {
    unsigned chained = 0;
    for (const Value operand : user.operands) chained = 2 * chained + (chain.values.contains(operand.id) ? 1 : 0);
    switch (user.op) {
      case Op::store: return Op::select;
      case Op::select: return chained == 0b011 ? std::optional(Op::select) : std::nullopt;
      case Op::sub: return chained == 0b10 ? std::optional(Op::add) : std::nullopt;
      case Op::fma: return chained == 0b001 ? std::optional(Op::add) : std::nullopt;
      case Op::add:
      case Op::min:
      case Op::max:
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: return chained != 0b11 ? std::optional(user.op) : std::nullopt;
      default: return std::nullopt;
    }
  }

  std::optional<Reduction> as_reduction(std::uint32_t slot) {
    Chain chain;
    follow(slot, chain);
    for (const std::uint32_t holder : chain.slots) {
      if (holder != slot && carried_.contains(holder)) return std::nullopt;
      for (const Instruction* store : stores_[holder]) {
        if (!chain.users.contains(store)) return std::nullopt;
      }
    }
    std::set<Op> joins;
    for (const Instruction* user : chain.users) {
      const std::optional<Op> op = link(*user, chain);
      if (!op) return std::nullopt;
      if (*op != Op::select) joins.insert(*op);
    }
    if (joins.size() != 1) return std::nullopt;
    const Op op = *joins.begin();
    const Type type = kernel_.slots[slot].type;
    if (op == Op::add && is_float(type) && (type != Type::f32 || !kernel_.relaxed)) return std::nullopt;
    return Reduction{slot, op, identity_of(op, type)};
  }

  /// What each iteration stores to a slot that it loads once and stores once; none for any other slot.
  Value update_of(std::uint32_t slot) {
    const auto is_store = [&](const Instruction& top) { return &top == stores_[slot].front(); };
    const bool fits = loads_[slot].size() == 1 && stores_[slot].size() == 1 && std::ranges::any_of(body_, is_store);
    return fits ? stores_[slot].front()->operands[0] : Value{};
  }

  /// The result of the `op` that takes these operands, if it has this many uses.
  Value result_of(Op op, const std::vector<Value>& operands, std::size_t uses) {
    if (!operands.front()) return {};
    for (const Instruction* user : users_[operands.front().id]) {
      const bool takes =
          op == Op::sub ? user->operands == operands : std::ranges::is_permutation(user->operands, operands);
      if (user->op == op && takes && users_[user->result.id].size() == uses) return user->result;
    }
    return {};
  }

  /// The sum of the slot's rounding errors, if all that an iteration does with the two is `add_compensated`.
  std::optional<Reduction> errors_of(std::uint32_t slot) {
    const Value after = update_of(slot);
    if (!after || definitions_[after.id]->op != Op::add) return std::nullopt;
    const Value before = loads_[slot].front()->result;
    const std::vector<Value>& added = definitions_[after.id]->operands;
    const Value term = added[added[0] == before ? 1 : 0];
    if (users_[before.id].size() != 3 || result_of(Op::add, {before, term}, 3) != after) return std::nullopt;
    const Value taken = result_of(Op::sub, {after, before}, 2);
    const Value excess_of_before = result_of(Op::sub, {result_of(Op::sub, {after, taken}, 1), before}, 1);
    const Value excess = result_of(Op::add, {excess_of_before, result_of(Op::sub, {taken, term}, 1)}, 1);
    const Value error = result_of(Op::neg, {excess}, 1);
    for (const std::uint32_t errors : carried_) {
      const Value update = update_of(errors);
      if (update && result_of(Op::add, {error, loads_[errors].front()->result}, 1) == update)
        return as_reduction(errors);
    }
    return std::nullopt;
  }

  /// The `select`, if all that an iteration does with the slot is `store $0, (select %c, %new, (load $0))`, and the
  /// loaded value has this many uses.
  const Instruction* replacement(std::uint32_t slot, std::size_t uses) {
    const Value update = update_of(slot);
    if (!update) return nullptr;
    const Instruction* choice = definitions_[update.id];
    const Value old = loads_[slot].front()->result;
    const bool fits = choice->op == Op::select && choice->operands[2] == old && users_[old.id].size() == uses &&
                      users_[choice->result.id].size() == 1;
    return fits ? choice : nullptr;
  }

  std::optional<Search> as_search(std::uint32_t slot) {
    const Instruction* choice = replacement(slot, 2);
    if (choice == nullptr) return std::nullopt;
    const Instruction& test = *definitions_[choice->operands[0].id];
    const std::vector<Value> candidate_first{choice->operands[1], choice->operands[2]};
    if ((test.op != Op::lt && test.op != Op::le) || !std::ranges::is_permutation(test.operands, candidate_first)) {
      return std::nullopt;
    }
    Search search{
        .slot = slot, .comparison = test.op, .least = test.operands == candidate_first, .better = test.result};
    for (const std::uint32_t other : carried_) {
      const Instruction* along = replacement(other, 1);
      if (along != nullptr && along->operands[0] == test.result) search.companions.push_back(other);
    }
    return users_[test.result.id].size() == 1 + search.companions.size() ? std::optional(search) : std::nullopt;
  }

  using Instructions = std::map<std::uint32_t, std::vector<const Instruction*>>;

  const Kernel& kernel_;
  const Region& body_;
  std::vector<const Instruction*> definitions_;
  Instructions loads_;
  Instructions stores_;
  Instructions users_;
  Slots carried_;
};

}  // namespace

Constant identity_of(Op op, Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (op == Op::min || op == Op::max) return Constant::of(type, op == Op::min ? kInfinity : -kInfinity);
  if (op == Op::bit_and) return type == Type::boolean ? Constant{type, 1} : Constant::of_integer(type, -1);
  return is_float(type) ? Constant::of(type, -0.0) : Constant{type, 0};
}

std::vector<std::uint32_t> LoopReductions::variables() const {
  std::vector<std::uint32_t> slots;
  slots.reserve(reductions.size());
  for (const Reduction& reduction : reductions) slots.push_back(reduction.slot);
  for (const Search& search : searches) {
    slots.push_back(search.slot);
    slots.insert(slots.end(), search.companions.begin(), search.companions.end());
  }
  return slots;
}

std::vector<CompensatedSum> LoopReductions::take_compensations() {
  std::vector<CompensatedSum> sums;
  for (auto sum = reductions.begin(); sum != reductions.end(); ++sum) {
    if (!std::exchange(sum->compensated, false)) continue;
    sums.push_back({sum->slot, std::next(sum)->slot});
    reductions.erase(std::next(sum));
  }
  return sums;
}

std::set<std::uint32_t> carried_slots(const Kernel& kernel, const Instruction& loop) {
  Slots carried;
  Slots stored;
  std::map<std::uint32_t, int> loads_within;
  walk(loop.regions[0], [&](const Instruction& instruction) {
    if (instruction.op == Op::load) ++loads_within[instruction.slot()];
    if (instruction.op == Op::store) stored.insert(instruction.slot());
  });
  std::optional<Slots> at_break;
  find_early_loads(loop.regions[0], {}, carried, at_break);
  // A slot that has more loads than the loop holds is loaded outside it.
  walk(kernel.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::load && --loads_within[instruction.slot()] < 0) carried.insert(instruction.slot());
  });
  std::erase_if(carried, [&](std::uint32_t slot) { return !stored.contains(slot); });
  return carried;
}

std::optional<LoopReductions> reductions_of(const Kernel& kernel, const Instruction& loop) {
  if (jumps_to(loop.regions[0], Op::break_, loop.label())) return std::nullopt;
  std::optional<LoopReductions> found = ReductionFinder(kernel, loop).run();
  // A `continue_` could come between the stores of a search.
  if (found && !found->searches.empty() && jumps_to(loop.regions[0], Op::continue_, loop.label())) return std::nullopt;
  return found;
}

std::vector<const Instruction*> reduction_loops(const Kernel& kernel) {
  std::vector<const Instruction*> loops;
  for (const Instruction& instruction : kernel.body) {
    if (instruction.op == Op::for_ && reductions_of(kernel, instruction)) loops.push_back(&instruction);
  }
  return loops;
}

}  // namespace polykern::ir
