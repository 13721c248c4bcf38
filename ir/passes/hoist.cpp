#include "ir/passes/hoist.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

void hoist_within(Region& region, bool move_reads) {
  for (Instruction& owner : std::exchange(region, {})) {
    for (Region& nested : owner.regions) hoist_within(nested, move_reads);
    if (owner.op == Op::loop || owner.op == Op::for_) {
      std::unordered_set<std::uint32_t> varying;
      if (owner.result) varying.insert(owner.result.id);
      Region& body = owner.regions[0];
      for (Instruction& instruction : std::exchange(body, {})) {
        const bool moves =
            info(instruction.op).effect == Effect::pure && instruction.op != Op::fetch &&
            (instruction.op != Op::read || move_reads) &&
            std::ranges::none_of(instruction.operands, [&](Value value) { return varying.contains(value.id); });
        if (!moves && instruction.result) varying.insert(instruction.result.id);
        // An index may have been in range only because of an exit before it.
        if (moves && instruction.op == Op::read) instruction.immediate = 0;
        (moves ? region : body).push_back(std::move(instruction));
      }
    }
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
