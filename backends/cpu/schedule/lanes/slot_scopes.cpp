#include "backends/cpu/schedule/lanes/slot_scopes.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace polykern::cpu {

using namespace ir;

namespace {

/// The regions around an instruction, outermost first, each with its owner.
using Path = std::vector<std::pair<const Instruction*, const Region*>>;

struct Accesses {
  std::vector<std::pair<const Instruction*, Path>> stores{};
  std::optional<Path> around_all{};
  std::optional<Path> around_loads{};
  bool store_is_first = false;
};

std::size_t shared_depth(const Path& one, const Path& other) {
  return static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

void widen(std::optional<Path>& around, const Path& path) {
  if (!around) around = path;
  around->resize(shared_depth(*around, path));
}

void collect(const Region& region, Path& path, std::vector<Accesses>& slots) {
  for (const Instruction& instruction : region) {
    if (instruction.op == Op::store) {
      Accesses& slot = slots[instruction.slot()];
      slot.store_is_first |= !slot.around_all;
      slot.stores.emplace_back(&instruction, path);
      widen(slot.around_all, path);
    } else if (instruction.op == Op::load) {
      widen(slots[instruction.slot()].around_all, path);
      widen(slots[instruction.slot()].around_loads, path);
    }
    for (const Region& nested : instruction.regions) {
      path.emplace_back(&instruction, &nested);
      collect(nested, path, slots);
      path.pop_back();
    }
  }
}

}  // namespace

SlotScopes::SlotScopes(const Kernel& kernel) : stored_first(kernel.slots.size()) {
  std::vector<Accesses> slots(kernel.slots.size());
  Path path;
  collect(kernel.body, path, slots);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const Accesses& slot = slots[index];
    stored_first[index] =
        kernel.slots[index].length == 0 && slot.store_is_first && slot.around_all == slot.stores.front().second;
    const std::size_t scope = stored_first[index] ? slot.stores.front().second.size() : 0;
    for (const auto& [store, around] : slot.stores) {
      const std::size_t holding_loads = shared_depth(slot.around_loads.value_or(around), around);
      std::vector<Enclosure>& enclosures = around_stores[store];
      bool repeats = false;
      for (std::size_t depth = scope; depth < around.size(); ++depth) {
        enclosures.push_back({around[depth].first, repeats || depth >= holding_loads});
        repeats |= around[depth].first->is(Trait::loop);
      }
    }
  }
}

}  // namespace polykern::cpu
