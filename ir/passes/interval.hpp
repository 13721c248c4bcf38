// The values that an integer, a boolean or a JavaScript number may take, and how operations change them.
#pragma once

#include <limits>
#include <span>

#include "ir/opcode.hpp"
#include "ir/type.hpp"

namespace polykern::ir {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// The default holds nothing, as for code that never runs. Nothing is known of a value that may be a fraction.
struct Interval {
  double low = kUnbounded;  ///< Of the finite values.
  double high = -kUnbounded;
  bool zero = false;  ///< If not, 0 is a hole between `low` and `high`.
  bool negative_zero = false;
  bool non_finite = false;
  bool fraction = false;

  /// The whole numbers from one to the other.
  static Interval between(double low, double high);
  static Interval of(Bounds bounds);
  static Interval of(Constant constant);
  static Interval any(Type type);

  [[nodiscard]] bool has_finite() const { return low <= high; }
  [[nodiscard]] bool empty() const { return !has_finite() && !non_finite; }
  [[nodiscard]] double magnitude() const;
  /// Whether the finite values are whole and lie between these.
  [[nodiscard]] bool within(double least, double most) const { return !fraction && least <= low && high <= most; }
  [[nodiscard]] bool fits(Type integer_type) const;

  bool operator==(const Interval&) const = default;
};

/// Holds both.
Interval hull(Interval a, const Interval& b);
/// Drops the whole values outside `low` and `high`.
Interval clip(Interval interval, double low, double high);

/// What a computing operation, other than `select`, may give.
Interval transfer(Op op, Type result, std::span<const Interval> operands);
/// `floor`, `ceil` or `trunc` of the exact quotient of whole numbers.
Interval rounded_quotient(Op rounding, const Interval& dividend, const Interval& divisor);

/// Narrows both sides, given that `left op right` came out as `outcome`.
void assume_comparison(Op op, bool outcome, Interval& left, Interval& right);

}  // namespace polykern::ir
