#include "ir/transform/join_reductions.hpp"

#include "ir/transform/accurate_sums.hpp"

namespace polykern::ir {
namespace {

Term beats(const Search& search, Term rival, Term rival_at, Term best, Term best_at) {
  const Term better = is_better(search, rival, best);
  const Term tie = wins_tie(search, rival_at, best_at);
  return better | (equal(rival, best) & tie);
}

}  // namespace

Term is_better(const Search& search, Term rival, Term best) { return search.least ? rival < best : rival > best; }

Term wins_tie(const Search& search, Term rival_at, Term best_at) {
  return search.comparison == Op::lt ? rival_at < best_at : rival_at > best_at;
}

void start_partial_result(const LoopReductions& found, Term worker) {
  Builder& builder = *worker.builder;
  for (const auto& [slot, op, identity, compensated] : found.reductions) {
    const Term first = worker.with(builder.load(slot));
    builder.store(slot, select(equal(worker, 0), first, first.with(builder.constant(identity))).value);
  }
}

void join_partial_results(const LoopReductions& found, const PartialResult& ours, const PartialResult& theirs,
                          const std::function<Term(const Search&)>& theirs_wins,
                          const std::function<void(std::uint32_t, Term)>& keep) {
  for (auto reduction = found.reductions.begin(); reduction != found.reductions.end(); ++reduction) {
    const std::uint32_t slot = reduction->slot;
    const Term so_far = ours(slot);
    const Term rival = theirs(slot);
    if (!reduction->compensated) {
      keep(slot, binary(reduction->op, so_far, rival));
      continue;
    }
    // Theirs becomes one term, so that a loop of such joins is a compensated sum again.
    const std::uint32_t errors = (++reduction)->slot;
    const Term term = compensated(rival, theirs(errors));
    const Term error = rounding_error(so_far, term, so_far + term);
    keep(slot, so_far + term);
    keep(errors, ours(errors) + error);
  }
  for (const Search& search : found.searches) {
    const Term wins = theirs_wins(search);
    const auto take = [&](std::uint32_t slot) {
      const Term rival = theirs(slot);
      keep(slot, select(wins, rival, ours(slot)));
    };
    take(search.slot);
    for (const std::uint32_t slot : search.companions) take(slot);
  }
}

void join_into_variables(Builder& builder, const LoopReductions& found, const PartialResult& theirs) {
  const auto ours = [&](std::uint32_t slot) { return term(builder, builder.load(slot)); };
  const auto theirs_wins = [&](const Search& search) {
    const Term best = ours(search.slot);
    if (!search.found_at) return is_better(search, theirs(search.slot), best);
    return beats(search, theirs(search.slot), theirs(*search.found_at), best, ours(*search.found_at));
  };
  join_partial_results(found, ours, theirs, theirs_wins,
                       [&](std::uint32_t slot, Term joined) { builder.store(slot, joined.value); });
}

}  // namespace polykern::ir
