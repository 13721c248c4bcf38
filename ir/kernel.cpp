#include "ir/kernel.hpp"

#include <functional>
#include <numeric>

namespace polykern::ir {

std::uint32_t Output::components() const {
  return std::accumulate(cell_shape.begin(), cell_shape.end(), 1U, std::multiplies{});
}

bool jumps_to(const Region& region, Op jump, Label label) {
  bool found = false;
  walk(region, [&](const Instruction& instruction) {
    found = found || (instruction.op == jump && instruction.label() == label);
  });
  return found;
}

bool falls_through(const Region& region) {
  if (region.empty()) return true;
  const Instruction& last = region.back();
  switch (last.op) {
    case Op::break_:
    case Op::continue_: return false;
    case Op::if_: return falls_through(last.regions[0]) || falls_through(last.regions[1]);
    case Op::loop: return jumps_to(last.regions[0], Op::break_, last.label());
    case Op::block: return falls_through(last.regions[0]) || jumps_to(last.regions[0], Op::break_, last.label());
    default: return true;
  }
}

std::size_t instruction_count(const Region& region) {
  std::size_t count = 0;
  walk(region, [&](const Instruction&) { ++count; });
  return count;
}

std::vector<const Instruction*> definitions(const Kernel& kernel) {
  std::vector<const Instruction*> table(kernel.value_count);
  walk(kernel.body, [&](const Instruction& instruction) {
    if (instruction.result) table[instruction.result.id] = &instruction;
  });
  return table;
}

}  // namespace polykern::ir
