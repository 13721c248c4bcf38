// What each kind of reduction computes, whatever order its kernels take the elements in.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ops/common/runner.hpp"

namespace polykern::core::ops {

enum class Fold : std::uint8_t {
  sum,           ///< Integers have the 32 or 64 bits that they are read with, and wrap.
  real_sum,      ///< Integers become f32.
  wide_sum,      ///< Integers have 64 bits, and wrap.
  count,         ///< Of booleans, in i64.
  long_sum,      ///< Of integers: the low 64 bits, and the high ones.
  product,       ///< Of floats.
  long_product,  ///< Of integers: the low 64 bits, and an f32 that is near the whole product or else beyond 2^65.
  min,
  max,
  argmin,  ///< The value, and its place.
  argmax,
  any,
  all,
};

constexpr bool has_two_parts(Fold fold) {
  return fold == Fold::long_sum || fold == Fold::long_product || fold == Fold::argmin || fold == Fold::argmax;
}
constexpr bool is_search(Fold fold) { return fold == Fold::argmin || fold == Fold::argmax; }
constexpr bool is_logical(Fold fold) { return fold == Fold::any || fold == Fold::all; }
constexpr bool is_sum(Fold fold) {
  return fold == Fold::sum || fold == Fold::real_sum || fold == Fold::wide_sum || fold == Fold::count ||
         fold == Fold::long_sum;
}

/// A fold of elements of one type. Its totals have one term for each part.
struct FoldRule {
  Fold fold;
  Element element;

  /// One for each part.
  [[nodiscard]] std::vector<Element> results() const;
  /// What the first part is held in. For integers of 16 bits, that is enough for 2^14 terms.
  [[nodiscard]] Type total_type() const;
  [[nodiscard]] bool adds_floats() const { return is_sum(fold) && is_float(total_type()); }

  /// Joined with anything, it gives that.
  [[nodiscard]] Terms identity(KernelWriter& writer) const;
  /// The total of one element. A search needs its place.
  [[nodiscard]] Terms of(Term x, Term place) const;
  [[nodiscard]] Terms join(const Terms& one, const Terms& other) const;
};

}  // namespace polykern::core::ops
