// Traces where each number of a draft comes from, and so where float32 could change what JavaScript would give.
#pragma once

#include <vector>

#include "ir/analysis/ranges.hpp"

namespace polykern::ir::js {

/// A set of the flags below. Each says what may be so on some path through the kernel.
using Origin = unsigned;

/// It is computed from whole numbers and constants alone, with no float32 data in it.
inline constexpr Origin kPure = 1U << 0U;
/// The same, and none of those constants is a fraction: a quotient, a power or a root that may come out whole.
inline constexpr Origin kFromWholes = 1U << 1U;
/// It is whole because a fraction was rounded, and no test bounds it.
inline constexpr Origin kRounded = 1U << 2U;
/// It is a whole number that float32 does not hold.
inline constexpr Origin kLarge = 1U << 3U;
/// It is, or is computed from, a large number that is always whole.
inline constexpr Origin kFromLarge = 1U << 4U;
/// It is computed from a large number that may as well be a fraction, such as a product of quotients.
inline constexpr Origin kFromGrown = 1U << 5U;
/// It is computed from a root, a power or a logarithm that float32 could put on the wrong side of a whole number.
inline constexpr Origin kFromRoot = 1U << 6U;
/// Past 2^53, it is an element of an i64 tensor, or of a u64 one, or else the result of arithmetic.
inline constexpr Origin kSignedElement = 1U << 7U;
inline constexpr Origin kUnsignedElement = 1U << 8U;
inline constexpr Origin kComputed = 1U << 9U;

/// Its last digits may decide a whole number, and float32 may get them wrong.
inline constexpr Origin kSensitive = kFromLarge | kFromGrown | kFromRoot;

class Origins {
 public:
  /// Finds `kPure`, `kFromWholes` and `kRounded`. The draft is promoted, and all three arguments must outlive this.
  Origins(const Kernel& draft, const std::vector<const Instruction*>& defs, const Ranges& ranges);
  /// Finds the other flags, given what `pure_magnitudes` makes of those.
  void trace_risks(const Kernel& draft, std::vector<double> magnitudes);

  [[nodiscard]] Origin of(Value value) const { return refined(values_[value.id], ranges_.interval_of(value)); }
  /// Of an operand where the instruction runs, which the branches around it may bound.
  [[nodiscard]] Origin at(const Instruction& instruction, std::size_t operand) const {
    return refined(values_[instruction.operands[operand].id], ranges_.interval_at(instruction, operand));
  }
  [[nodiscard]] Origin of_slot(std::uint32_t slot) const {
    return refined(slots_[slot], ranges_.interval_of_slot(slot));
  }

 private:
  using Transfer = Origin (Origins::*)(const Instruction&) const;

  static Origin refined(Origin origin, const Interval& range);
  void trace(const Kernel& draft, Transfer transfer);
  [[nodiscard]] Origin ancestry(const Instruction& instruction) const;
  [[nodiscard]] Origin risks(const Instruction& instruction) const;
  [[nodiscard]] Origin risks_of_fraction(const Instruction& instruction) const;
  [[nodiscard]] Origin of_any_operand(const Instruction& instruction) const;
  [[nodiscard]] bool may_be_large(const Instruction& instruction) const;
  [[nodiscard]] bool is_ratio(const Instruction& instruction) const;

  const std::vector<const Instruction*>& definitions_;
  const Ranges& ranges_;
  std::vector<Origin> values_;
  std::vector<Origin> slots_;
  std::vector<double> magnitudes_;
};

}  // namespace polykern::ir::js
