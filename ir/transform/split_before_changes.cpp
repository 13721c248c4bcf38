// Loop fission. A schedule may run a cell's loops in parts, out of order, or again at an edge, none of which an atomic
// allows. So the loops that come before the cell's first change get a launch of their own, which can take any schedule.
//
//   for %k { $0 += A(%k) }                      for %k { $0 += A(%k) };  emit $0
//   atomic store in0, %x, $0          =>        ---
//                                               atomic store in0, %x, (read scratch[%z, %y, %x])
#include "ir/transform/changes.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "ir/analysis/changes.hpp"
#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/scratch.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

/// With more, the traffic to scratch would cost what the schedule gains.
constexpr std::size_t kMostHandedOver = 8;

/// A body in two halves, and what the second needs of the first.
struct Halves {
  std::span<const Instruction> early;
  std::span<const Instruction> late;
  std::set<std::uint32_t> repeated{};  ///< The early values that the second half computes again.
  std::vector<Value> values{};         ///< Those that it is handed.
  std::set<std::uint32_t> slots{};
};

void find_handed_over(Halves& halves, const Kernel& kernel) {
  std::set<std::uint32_t> needed;
  std::set<std::uint32_t> loaded;
  walk(halves.late, [&](const Instruction& instruction) {
    for (const Value operand : instruction.operands) needed.insert(operand.id);
    if (instruction.op == Op::load) loaded.insert(instruction.slot());
  });
  walk(halves.early, [&](const Instruction& store) {
    if (store.op == Op::store && loaded.contains(store.slot())) halves.slots.insert(store.slot());
  });
  const std::vector<std::uint32_t> changed = changed_inputs(kernel);
  for (const Instruction& top : halves.early) {
    if (top.op == Op::emit) needed.insert(top.operands[0].id);
    const bool may_differ = top.op == Op::read && std::ranges::binary_search(changed, top.input());
    const auto is_repeated = [&](Value operand) { return halves.repeated.contains(operand.id); };
    if (info(top.op).effect == Effect::pure && !may_differ && std::ranges::all_of(top.operands, is_repeated))
      halves.repeated.insert(top.result.id);
  }
  for (const Instruction& top : halves.early) {
    if (top.result && needed.contains(top.result.id) && !halves.repeated.contains(top.result.id))
      halves.values.push_back(top.result);
  }
}

class EarlyHalf : public Rewriter {
 public:
  explicit EarlyHalf(const Kernel& kernel) : Rewriter(kernel) { builder().outline().outputs.clear(); }

  Kernel write(const Halves& halves) && {
    for (const Instruction& top : halves.early) {
      builder().set_position(top.position);
      if (top.op != Op::emit) copy(top);
    }
    for (const std::uint32_t slot : halves.slots) hand_over(builder().load(slot));
    for (const Value value : halves.values) hand_over(mapped(value));
    return remove_dead(std::move(builder()).finish());
  }

 private:
  void hand_over(Value value) {
    emit_scratch(builder(),
                 value.type == Type::boolean ? builder().select(value, builder().i32(1), builder().i32(0)) : value);
  }
};

class LateHalf : public Rewriter {
 public:
  LateHalf(const Kernel& kernel, const Kernel& early)
      : Rewriter(kernel), next_(add_scratch_inputs(builder().outline(), early)) {}

  Kernel write(const Halves& halves) && {
    for (const std::uint32_t slot : halves.slots) builder().store(slot, take(source().slots[slot].type));
    for (const Value value : halves.values) replace(value, take(value.type));
    for (const Instruction& top : halves.early) {
      if (top.op == Op::emit || (top.result && halves.repeated.contains(top.result.id))) copy(top);
    }
    rewrite_region({halves.late.begin(), halves.late.end()});
    return promote_slots(std::move(builder()).finish());
  }

 private:
  Value take(Type type) {
    const Value held = read_scratch(builder(), next_++, {builder().cell(0), builder().cell(1), builder().cell(2)});
    return type == Type::boolean ? unequal(term(builder(), held), 0).value : held;
  }

  std::uint32_t next_;
};

}  // namespace

std::optional<std::array<Kernel, 2>> split_before_changes(const Kernel& kernel) {
  const Region& body = kernel.body;
  auto cut = body.begin();
  for (auto top = body.begin(); top != body.end() && !holds_changes(*top); ++top) {
    if (top->op == Op::for_) cut = top + 1;
  }
  Halves halves{.early = {body.begin(), cut}, .late = {cut, body.end()}};
  bool has_atomics = false;
  walk(halves.early, [&](const Instruction& any) { has_atomics = has_atomics || is_atomic(any.op); });
  if (has_atomics || !changes_inputs(kernel) || !falls_through(body)) return std::nullopt;
  find_handed_over(halves, kernel);
  const std::size_t count = halves.slots.size() + halves.values.size();
  const auto is_array = [&](std::uint32_t slot) { return kernel.slots[slot].length > 0; };
  if (count == 0 || count > kMostHandedOver || std::ranges::any_of(halves.slots, is_array)) return std::nullopt;
  const Kernel early = EarlyHalf(kernel).write(halves);
  return std::array{early, LateHalf(kernel, early).write(halves)};
}

}  // namespace polykern::ir
