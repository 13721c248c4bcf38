#include "ir/frontend/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace polykern::ir {
namespace {

/// `structure_exits` puts what follows an early exit one level deeper. It may add a few levels for loops too.
constexpr std::size_t kMaxLevels = kMaxNesting - 200;
/// `promote_slots` copies each variable that a construct assigns to, on every path that leaves it.
constexpr std::uint64_t kMaxCopies = 2'000'000;

class LimitChecker {
 public:
  explicit LimitChecker(const Kernel& kernel)
      : kernel_(kernel), jumps_(kernel.label_count), counted_(kernel.slots.size()) {}

  /// What a region comes to.
  struct Extent {
    std::size_t levels = 0;
    /// The slots that it stores to. An element may become a variable, so each comes with the id of its index.
    std::set<std::pair<std::uint32_t, std::uint32_t>> assigned{};

    void add(Extent other) {
      levels = std::max(levels, other.levels);
      if (other.assigned.size() > assigned.size()) assigned.swap(other.assigned);
      assigned.merge(other.assigned);
    }
  };

  Extent measure(const Region& region) {
    Extent whole;
    for (const Instruction& instruction : region) {
      if (instruction.is(Trait::jump)) ++jumps_[instruction.label()];
      if (instruction.names(Names::slot)) count_elements(instruction);
      if (instruction.op == Op::store)
        whole.assigned.emplace(instruction.slot(), instruction.index_count() > 0 ? instruction.operands[0].id : 0);
      if (!instruction.regions.empty()) whole.add(measure(instruction));
    }
    return whole;
  }

 private:
  Extent measure(const Instruction& construct) {
    Extent inside;
    for (const Region& region : construct.regions) inside.add(measure(region));
    const std::size_t jumps = construct.op == Op::if_ ? 0 : jumps_[construct.label()];
    inside.levels += construct.op == Op::block ? jumps : 1;
    copies_ += inside.assigned.size() * (jumps + construct.regions.size());
    if (inside.levels > kMaxLevels) {
      throw TooLarge(construct.position,
                     fmt::format("the kernel is nested more than {} levels deep, counting one for each early `return`, "
                                 "`continue` or `case`",
                                 kMaxLevels));
    }
    if (copies_ > kMaxCopies) {
      throw TooLarge(construct.position,
                     fmt::format("the kernel is too large: its variables, times the branches and jumps that they are "
                                 "carried across, are more than {}",
                                 kMaxCopies));
    }
    return inside;
  }

  void count_elements(const Instruction& access) {
    if (counted_[access.slot()]) return;
    counted_[access.slot()] = true;
    elements_ += kernel_.slots[access.slot()].length;
    if (elements_ <= kMaxAllLocalElements) return;
    throw TooLarge(access.position,
                   fmt::format("a kernel's local arrays may have {} elements in all", kMaxAllLocalElements));
  }

  const Kernel& kernel_;
  std::vector<std::size_t> jumps_;  ///< To each label.
  std::vector<bool> counted_;
  std::uint64_t elements_ = 0;
  std::uint64_t copies_ = 0;
};

}  // namespace

void require_within_limits(const Kernel& kernel) { LimitChecker(kernel).measure(kernel.body); }

}  // namespace polykern::ir
