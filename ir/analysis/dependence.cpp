#include "ir/analysis/dependence.hpp"

#include <algorithm>

#include "ir/atomics.hpp"

namespace polykern::ir {
namespace {

/// Loops that lie deeper share one bit.
constexpr std::uint32_t kDeepest = 59;

std::uint64_t loop_bit(std::uint32_t depth) { return std::uint64_t{8} << std::min(depth, kDeepest); }

std::uint64_t loops_around(std::uint32_t depth) { return depth == 0 ? 0 : 2 * loop_bit(depth - 1) - loop_bit(0); }

}  // namespace

Dependence::Dependence(const Kernel& kernel)
    : definitions_(definitions(kernel)),
      changed_(changed_inputs(kernel)),
      values_(kernel.value_count),
      slots_(kernel.slots.size()) {
  do {
    grew_ = false;
    visit(kernel.body, {});
  } while (grew_);
}

bool Dependence::varies_in(const Instruction& loop, Value value) const {
  return (values_[value.id] & loop_bit(nestings_.at(&loop).depth)) != 0;
}

Axes Dependence::flow_within(const Instruction& control) const {
  const Instruction* around = parent(control);
  return flow(control) | (around != nullptr ? flow_within(*around) : 0);
}

bool Dependence::encloses(const Instruction& outer, const Instruction& inner) const {
  const Instruction* around = parent(inner);
  while (around != nullptr && around != &outer) around = parent(*around);
  return around != nullptr;
}

template <typename Set>
void Dependence::grow(Set& set, Causes more) {
  grew_ = grew_ || (more & ~Causes{set}) != 0;
  set |= static_cast<Set>(more);
}

void Dependence::visit(const Region& region, const Context& context) {
  for (const Instruction& instruction : region) {
    nestings_.try_emplace(&instruction, Nesting{.parent = context.parent, .depth = context.depth});
    Causes causes = 0;
    for (const Value operand : instruction.operands) causes |= values_[operand.id];
    switch (instruction.op) {
      case Op::cell: causes = axis_bit(instruction.axis()); break;
      case Op::read:
      case Op::atomic:
      case Op::atomic_at:
        // Another cell may change the element at any time.
        if (std::ranges::binary_search(changed_, instruction.input())) causes = kAllAxes | loops_around(context.depth);
        break;
      case Op::load: causes |= slots_[instruction.slot()] & (kAllAxes | loops_around(context.depth)); break;
      case Op::store: grow(slots_[instruction.slot()], causes | context.around | loops_around(context.depth)); break;
      case Op::break_:
      case Op::continue_: grow(nestings_.at(context.loop).flow, context.since_loop); break;
      default: break;
    }
    if (!instruction.regions.empty()) {
      visit_control(instruction, causes, context);
    } else if (instruction.result) {
      values_[instruction.result.id] = causes;
    }
  }
}

void Dependence::visit_control(const Instruction& control, Causes operands, const Context& context) {
  Axes& flow = nestings_.at(&control).flow;
  grow(flow, operands & kAllAxes);
  Context inside = context;
  inside.parent = &control;
  inside.around |= flow;
  inside.since_loop |= flow;
  if (control.op != Op::if_) {
    inside.loop = &control;
    inside.since_loop = 0;
    ++inside.depth;
  }
  if (control.result) values_[control.result.id] = values_[control.operands[0].id] | loop_bit(context.depth);
  for (const Region& nested : control.regions) visit(nested, inside);
}

}  // namespace polykern::ir
