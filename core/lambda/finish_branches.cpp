// C++ evaluates the condition of an `else_if_` before the call, so it is traced for all cells. Two stores to a mark
// enclose it, and its effects get a guard here. Its pure values stay outside, because later code may share them.
//
//   if %c { A }                       if %c { A }
//   store $mark, false                %n = load $0
//   %n = load $0               =>     if %c { } else { store $0, (add %n, 1) }
//   store $0, (add %n, 1)
//   store $mark, %c
//
// `else_` is traced as a second branch on the same condition, which is joined with the first.
#include "core/lambda/finish_branches.hpp"

#include <map>
#include <utility>

namespace polykern::core {
namespace {

using ir::Op;

/// Appends an instruction, so that it has no effect where the condition holds.
void add_unless(ir::Value condition, ir::Instruction instruction, ir::Region& region, ir::Kernel& kernel) {
  const ir::Effect effect = info(instruction.op).effect;
  const bool may_fail = kernel.report_out_of_range && instruction.op == Op::load && instruction.index_count() > 0;
  if (effect != ir::Effect::writes && effect != ir::Effect::control && !may_fail)
    return region.push_back(std::move(instruction));
  const ir::Value given = effect != ir::Effect::control ? instruction.result : ir::Value();
  ir::Region guarded{std::move(instruction)};
  const auto slot = static_cast<std::uint32_t>(kernel.slots.size());
  if (given) {
    kernel.slots.push_back({given.type});
    guarded.front().result.id = kernel.value_count++;
    guarded.push_back({.op = Op::store, .operands = {guarded.front().result}, .target = slot});
  }
  region.push_back({.op = Op::if_, .operands = {condition}, .regions = {{}, std::move(guarded)}});
  if (given) region.push_back({.op = Op::load, .result = given, .target = slot});
}

void guard_conditions(ir::Region& region, ir::Kernel& kernel, const std::set<std::uint32_t>& marks) {
  std::map<std::uint32_t, std::ptrdiff_t> starts;
  for (ir::Instruction& instruction : std::exchange(region, {})) {
    for (ir::Region& nested : instruction.regions) guard_conditions(nested, kernel, marks);
    if (instruction.op != Op::store || !marks.contains(instruction.slot())) {
      region.push_back(std::move(instruction));
    } else if (const auto [start, fresh] = starts.try_emplace(instruction.slot(), std::ssize(region)); !fresh) {
      ir::Region condition(region.begin() + start->second, region.end());
      region.erase(region.begin() + start->second, region.end());
      for (ir::Instruction& each : condition) add_unless(instruction.operands.back(), std::move(each), region, kernel);
    }
  }
}

void join_branches(ir::Region& region) {
  for (ir::Instruction& instruction : std::exchange(region, {})) {
    for (ir::Region& nested : instruction.regions) join_branches(nested);
    if (instruction.op == Op::if_ && instruction.regions[0].empty() && !region.empty() && region.back().op == Op::if_ &&
        region.back().operands == instruction.operands && region.back().regions[1].empty()) {
      region.back().regions[1] = std::move(instruction.regions[1]);
    } else {
      region.push_back(std::move(instruction));
    }
  }
}

}  // namespace

void finish_branches(ir::Kernel& kernel, const std::set<std::uint32_t>& marks) {
  guard_conditions(kernel.body, kernel, marks);
  join_branches(kernel.body);
}

}  // namespace polykern::core
