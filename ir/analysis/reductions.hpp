// Finds the counted loops whose iterations may run in any order, because all that one hands to the next is reductions.
//
//   for %k = 0, %n {
//     store $0, (add (load $0), %a)                     a sum
//     store $1, (max (load $1), %a)                     a maximum
//     %c = lt %a, (load $2)
//     store $2, (select %c, %a, (load $2))              a search for the least,
//     store $3, (select %c, %k, (load $3))              with a companion
//     $4, $5 += %a                                      a compensated sum, as `add_compensated` writes it
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Each iteration joins the variable with any number of terms. Neither they nor their conditions depend on it.
struct Reduction {
  std::uint32_t slot = 0;
  Op op = Op::add;      ///< `add`, `min`, `max`, `bit_and`, `bit_or` or `bit_xor`.
  Constant identity{};  ///< Joined with anything, it gives that.
  /// It is a float sum, and the next reduction adds up its rounding errors. Whoever reorders it may keep the two as
  /// they are, or do without some of the errors, as long as no term is then rounded more than 16 times.
  bool compensated = false;
};

/// The two variables of such a sum.
struct CompensatedSum {
  std::uint32_t total = 0;
  std::uint32_t errors = 0;
};

Constant identity_of(Op op, Type type);

/// `if (value < best) { best = value; where = k; }`. Unlike `min`, it passes over a NaN, and of values that compare
/// equal it keeps the first (`lt`) or the last (`le`). So whoever reorders it must break ties by the iteration.
struct Search {
  std::uint32_t slot = 0;
  Op comparison = Op::lt;
  bool least = true;
  Value better{};                           ///< The comparison's result, at the top level of the loop's body.
  std::vector<std::uint32_t> companions{};  ///< The variables that change along with it.
  /// A companion that a reordering pass adds: the number of the best iteration, from 1, or 0 before any find.
  std::optional<std::uint32_t> found_at{};
};

struct LoopReductions {
  std::vector<Reduction> reductions{};  ///< The compensated sums come first.
  std::vector<Search> searches{};

  /// The reductions' slots, and then each search's followed by its companions.
  [[nodiscard]] std::vector<std::uint32_t> variables() const;
  /// Leaves plain sums in place of the compensated ones, whose accuracy is then the caller's to keep.
  std::vector<CompensatedSum> take_compensations();
};

/// The slots that a loop stores to, and that a later iteration or the code after the loop may see.
std::set<std::uint32_t> carried_slots(const Kernel& kernel, const Instruction& loop);

/// For a `for_` of a structured kernel. Nothing, if its iterations are tied together in any other way. A float sum
/// counts only if it is f32 and the kernel is `relaxed`. Every other slot that the loop stores to is a variable that
/// lives within one iteration.
std::optional<LoopReductions> reductions_of(const Kernel& kernel, const Instruction& loop);

/// The loops at the top of the body that only reduce.
std::vector<const Instruction*> reduction_loops(const Kernel& kernel);

}  // namespace polykern::ir
