// Interval analysis of a kernel's integers, booleans and numbers. It follows branch conditions and the interface's
// bounds.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "ir/analysis/interval.hpp"
#include "ir/kernel.hpp"

namespace polykern::ir {

/// If the instruction rounds a quotient of numbers, that `div`; else null.
const Instruction* rounded_division(const Instruction& instruction, const std::vector<const Instruction*>& definitions);

/// What a caller knows and the analysis would not find.
struct RangeHints {
  /// Every variable is stored to before it is loaded, as after `promote_slots`.
  bool promoted = false;
  /// If not empty, bounds on the whole values of each slot.
  std::vector<Interval> slot_limits{};
};

/// Holds pointers into the kernel, which must outlive it. A boolean is 0 or 1.
class Ranges {
 public:
  explicit Ranges(const Kernel& kernel, const RangeHints& hints = {});

  /// Every value that an integer or boolean takes.
  [[nodiscard]] Bounds of(Value value) const;
  /// An integer or boolean operand where the instruction runs, which the branches around it may narrow.
  [[nodiscard]] Bounds at(const Instruction& instruction, std::size_t operand) const;

  /// The same for any type, in more detail. An interval is empty where the code never runs.
  [[nodiscard]] const Interval& interval_of(Value value) const { return values_[value.id]; }
  [[nodiscard]] Interval interval_at(const Instruction& instruction, std::size_t operand) const;
  [[nodiscard]] const Interval& interval_of_slot(std::uint32_t slot) const { return slots_[slot]; }

  /// The 32-bit type in which an operation on 64-bit integers gives the same result, if there is one.
  [[nodiscard]] std::optional<Type> narrow_type(const Instruction& instruction) const;

 private:
  class Analysis;
  std::vector<Interval> values_;
  std::vector<Interval> slots_;
  std::unordered_map<const Instruction*, std::vector<Interval>> operands_;
};

}  // namespace polykern::ir
