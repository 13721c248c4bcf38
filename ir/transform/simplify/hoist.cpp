// Moves out of a loop what every iteration computes alike. What stands in a branch stays there.
//
//   loop {                           %1 = mul %y, 640
//     %1 = mul %y, 640       =>      loop {
//     ...                              ...
#include "ir/transform/simplify/passes.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

void move_invariants(Instruction& loop, Region& before, bool move_reads) {
  std::unordered_set<std::uint32_t> varying;
  if (loop.result) varying.insert(loop.result.id);
  Region& body = loop.regions[0];
  for (Instruction& instruction : std::exchange(body, {})) {
    const bool moves =
        info(instruction.op).effect == Effect::pure && instruction.op != Op::fetch &&
        (instruction.op != Op::read || move_reads) &&
        std::ranges::none_of(instruction.operands, [&](Value value) { return varying.contains(value.id); });
    if (!moves && instruction.result) varying.insert(instruction.result.id);
    // An index may have been in range only because of an exit before it.
    if (moves) instruction.forget_ranges();
    (moves ? before : body).push_back(std::move(instruction));
  }
}

void hoist_within(Region& region, bool move_reads) {
  for (Instruction& owner : std::exchange(region, {})) {
    for (Region& nested : owner.regions) hoist_within(nested, move_reads);
    if (owner.is(Trait::loop)) move_invariants(owner, region, move_reads);
    region.push_back(std::move(owner));
  }
}

}  // namespace

Kernel hoist(const Kernel& kernel) {
  Kernel moved = kernel;
  hoist_within(moved.body, !kernel.report_out_of_range);
  return Rewriter(moved).run();
}

}  // namespace polykern::ir
