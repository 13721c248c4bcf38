// Interval analysis of a kernel's integers and booleans. It follows branch conditions and the interface's bounds.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Holds pointers into the kernel, which must outlive it. A boolean is 0 or 1.
class Ranges {
 public:
  explicit Ranges(const Kernel& kernel);

  /// Every value that an integer or boolean takes.
  [[nodiscard]] Bounds of(Value value) const { return values_[value.id]; }
  /// An integer or boolean operand where the instruction runs, which the branches around it may narrow.
  [[nodiscard]] Bounds at(const Instruction& instruction, std::size_t operand) const;

 private:
  class Analysis;
  std::vector<Bounds> values_;
  std::unordered_map<const Instruction*, std::vector<Bounds>> operands_;
};

}  // namespace polykern::ir
