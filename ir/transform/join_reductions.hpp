// How workers that each ran some of a loop's iterations bring their partial results together. A worker may be a GPU's
// invocation, a vector's lane, or a cell of an earlier launch.
#pragma once

#include <cstdint>
#include <functional>

#include "ir/analysis/reductions.hpp"
#include "ir/term.hpp"

namespace polykern::ir {

/// What one worker has for each of the loop's variables.
using PartialResult = std::function<Term(std::uint32_t slot)>;

/// Lets worker 0 go on with each reduction, and starts the others from its identity.
void start_partial_result(const LoopReductions& found, Term worker);

Term is_better(const Search& search, Term rival, Term best);

/// Takes the numbers of two iterations whose finds compare equal. The loop keeps the first or, with `le`, the last.
Term wins_tie(const Search& search, Term rival_at, Term best_at);

/// Calls `keep` with the joined value of each variable. A search takes all of its own from the side that wins.
void join_partial_results(const LoopReductions& found, const PartialResult& ours, const PartialResult& theirs,
                          const std::function<Term(const Search&)>& theirs_wins,
                          const std::function<void(std::uint32_t slot, Term)>& keep);

/// Joins a partial result into the variables themselves. A search without `found_at` keeps what it has in a tie.
void join_into_variables(Builder& builder, const LoopReductions& found, const PartialResult& theirs);

}  // namespace polykern::ir
