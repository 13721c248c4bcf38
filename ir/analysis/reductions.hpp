// Finds the counted loops whose turns may run in any order, because all that one turn hands to the next is reductions.
//
//   for %k = 0, %n {
//     store $0, (add (load $0), %a)                     a sum
//     store $1, (max (load $1), %a)                     a maximum
//     %c = lt %a, (load $2)
//     store $2, (select %c, %a, (load $2))              a search for the least,
//     store $3, (select %c, %k, (load $3))              with a companion
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Each turn joins the variable with any number of terms that do not depend on it, under any conditions that do not.
struct Reduction {
  std::uint32_t slot = 0;
  Op op = Op::add;      ///< `add`, `min`, `max`, `bit_and`, `bit_or` or `bit_xor`.
  Constant identity{};  ///< Joined with anything, it gives that.
};

/// `if (value < best) { best = value; where = k; }`. Unlike `min`, it passes over a NaN, and of values that compare
/// equal it keeps the first (`lt`) or the last (`le`). So whoever reorders it must break ties by the turn.
struct Search {
  std::uint32_t slot = 0;
  Op comparison = Op::lt;
  bool least = true;
  Value better{};                           ///< The comparison's result, at the top level of the loop's body.
  std::vector<std::uint32_t> companions{};  ///< The variables that change along with it.
};

struct LoopReductions {
  std::vector<Reduction> reductions{};
  std::vector<Search> searches{};
};

/// The slots that a loop stores to, and that a later turn or the code after the loop may see.
std::set<std::uint32_t> carried_slots(const Kernel& kernel, const Instruction& loop);

/// For a `for_` of a structured kernel. Nothing, if its turns are tied together in any other way. A float sum counts
/// only if it is f32 and the kernel is `relaxed`. Every other slot that the loop stores to is a variable that lives
/// within one turn.
std::optional<LoopReductions> reductions_of(const Kernel& kernel, const Instruction& loop);

/// The loops at the top of the body that only reduce.
std::vector<const Instruction*> reduction_loops(const Kernel& kernel);

}  // namespace polykern::ir
