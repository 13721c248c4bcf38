// The values that an integer, a boolean or a JavaScript number may take, and how operations change them.
#pragma once

#include <limits>
#include <optional>
#include <span>

#include "ir/opcode.hpp"
#include "ir/type.hpp"

namespace polykern::ir {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// Or the negative of one. Multiplying by such a number rounds nothing.
bool is_power_of_two(double value);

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
  /// i32, or else u32, if that holds every finite value.
  [[nodiscard]] std::optional<Type> narrow_type() const;
  /// Whether it is one number, which is a power of two or its negative.
  [[nodiscard]] bool is_power_of_two() const { return low == high && !non_finite && ir::is_power_of_two(low); }

  bool operator==(const Interval&) const = default;
};

constexpr bool is_rounding(Op op) { return op == Op::floor || op == Op::ceil || op == Op::trunc || op == Op::round; }

/// Holds both.
Interval hull(Interval a, const Interval& b);
/// Drops the whole values outside `low` and `high`.
Interval clip(Interval interval, double low, double high);

/// What a computing operation, other than `select`, may give.
Interval transfer(Op op, Type result, std::span<const Interval> operands);
/// A rounding of the exact quotient of whole numbers.
Interval rounded_quotient(Op rounding, const Interval& dividend, const Interval& divisor);

/// Any rounding of `sqrt` or a logarithm of a whole number; nothing for another function.
std::optional<Interval> rounded_root(Op function, const Interval& operand);
/// Bounds on a whole operand of a sum, a difference or a product, given the result and the other operand.
Interval operands_for(Op op, const Interval& result, const Interval& other, bool is_left);
/// Bounds on the whole numbers that have such squares.
Interval roots_of(const Interval& squares);
/// Narrows both sides, given that `left op right` came out as `outcome`.
void assume_comparison(Op op, bool outcome, Interval& left, Interval& right);

}  // namespace polykern::ir
