// Gives the lanes the iterations of each innermost loop that only reduces, or whose iterations are independent. The
// choice is made each time that the loop starts, so a short run pays for one comparison and nothing else.
//
//                               if %end - %begin >= 12 {
//                                 for %t = %begin, %rest step 8 {
//   for %k = %begin, %end {         for %lane = 0, 8 { $1[%lane] += f(%t + %lane) }
//     $0 += f(%k)           =>    }
//   }                             for %lane = 0, 8 { if %lane < %end - %rest { $1[%lane] += f(%rest + %lane) } }
//                                 $0 += $1[0] + ... + $1[7]
//                               } else {
//                                 for %k = %begin, %end { $0 += f(%k) }
//                               }
#include "backends/cpu/schedule/ragged/passes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "ir/analysis/cost.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/join_reductions.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

/// Whether each iteration keeps to its own elements of the arrays that the loop changes, and hands on no variable.
bool has_independent_iterations(const Kernel& kernel, const Instruction& loop) {
  const auto is_array = [&](std::uint32_t slot) { return kernel.slots[slot].length > 0; };
  const auto writes = [&](const Instruction& instruction) {
    return instruction.op == Op::put || (instruction.op == Op::store && is_array(instruction.slot()));
  };
  std::set<std::uint32_t> changed;
  std::set<std::uint32_t> used_elsewhere;
  std::ptrdiff_t all_writes = 0;
  walk(loop.regions[0], [&](const Instruction& instruction) {
    all_writes += writes(instruction) ? 1 : 0;
    if (!instruction.names(Names::slot) || !is_array(instruction.slot())) return;
    if (instruction.op == Op::store) changed.insert(instruction.slot());
    if (instruction.operands[0] != loop.result) used_elsewhere.insert(instruction.slot());
  });
  return runs_straight(loop) && all_writes == std::ranges::count_if(loop.regions[0], writes) &&
         std::ranges::all_of(carried_slots(kernel, loop), is_array) &&
         std::ranges::none_of(changed, [&](std::uint32_t slot) { return used_elsewhere.contains(slot); });
}

bool holds(const Region& region, Op op) {
  bool found = false;
  walk(region, [&](const Instruction& instruction) { found |= instruction.op == op; });
  return found;
}

/// In cycles, for a vector whose reads are consecutive. Scalar code takes half as long.
double work_in(const Region& body) {
  return total_cost(body, [](const Instruction& instruction, double inside) {
    const Op op = instruction.op;
    if (instruction.is(Trait::transcendental)) return 40.0;
    if (op == Op::div || op == Op::sqrt || op == Op::rsqrt) return 6.0;
    return inside + (instruction.names(Names::slot) ? 0 : 0.5);
  });
}

/// The fetches whose offsets follow more than the loop's counter.
double gathers_in(const Instruction& loop, const AccessPatterns& patterns) {
  const auto varies = [&](const auto& term) {
    return term.first != loop.result.id && patterns.varies_in(loop, {term.first});
  };
  double count = 0;
  walk(loop.regions[0], [&](const Instruction& fetch) {
    if (fetch.op == Op::fetch && std::ranges::any_of(patterns.forms().of(fetch.operands[0]).terms, varies)) ++count;
  });
  return count;
}

/// The shortest run of a reduction that the lanes finish sooner, joining included. It may be infinite.
double break_even(const Instruction& loop, const LoopReductions& found, const AccessPatterns& patterns, double lanes,
                  double gather_cycles) {
  constexpr double kCyclesOfSum = 3;
  constexpr double kCyclesOfJoin = 12;
  const auto adds_floats = [](const Reduction& sum) { return sum.op == Op::add && is_float(sum.identity.type); };
  const double work = work_in(loop.regions[0]);
  const double alone = std::max(work / 2, std::ranges::any_of(found.reductions, adds_floats) ? kCyclesOfSum : 0);
  const double gathering = gathers_in(loop, patterns) * gather_cycles;
  if (gathering + (work / lanes) >= alone) return std::numeric_limits<double>::infinity();
  const double least = work + (gathering * lanes) + (kCyclesOfJoin * static_cast<double>(found.variables().size()));
  return std::max(std::ceil(least / (alone - gathering)), 2.0);
}

class LoopVectorizer : public Rewriter {
 public:
  LoopVectorizer(const Kernel& kernel, std::int32_t lanes, double gather_cycles)
      : Rewriter(kernel), ranges_(kernel), patterns_(kernel), lanes_(lanes), gather_cycles_(gather_cycles) {}

  LaneLoops lane_loops;

 protected:
  void rewrite(const Instruction& instruction) override {
    if (in_lanes_ && instruction.names(Names::slot) && instruction.index_count() == 0) return access(instruction);
    if (instruction.op != Op::for_ || instruction.step() != 1 || instruction.result.type != Type::i32 ||
        has_loops(instruction.regions[0]))
      return copy(instruction);
    const double most = iteration_bound(instruction, ranges_);
    if (most >= lanes_ && has_independent_iterations(source(), instruction)) return share_independent(instruction);
    const std::optional<LoopReductions> found = reductions_of(source(), instruction);
    if (!found || holds(instruction.regions[0], Op::put)) return copy(instruction);
    const double fewest = break_even(instruction, *found, patterns_, lanes_, gather_cycles_);
    if (most < fewest) return copy(instruction);
    when_long(instruction, fewest, [&](Term begin, Term end) { share_reduction(instruction, *found, begin, end); });
  }

 private:
  /// The arrays in which each lane keeps its part of a variable.
  using Parts = std::map<std::uint32_t, std::uint32_t>;

  /// Runs the loop as it is, unless it has at least so many iterations, and fewer than 2^31.
  void when_long(const Instruction& loop, double fewest, const std::function<void(Term begin, Term end)>& share) {
    Builder& b = builder();
    const Term begin = term(b, mapped(loop.operands[0]));
    const Term end = term(b, mapped(loop.operands[1]));
    b.if_(((end - begin >= fewest) & (begin < end)).value, [&] { share(begin, end); }, [&] { copy(loop); });
  }

  void for_each_lane(const std::function<void(Term lane)>& body) {
    builder().for_(builder().i32(0), builder().i32(lanes_), 1, [&](Value lane, Label label) {
      lane_loops.insert(label);
      body(term(builder(), lane));
    });
  }

  void iterate(const Instruction& loop, Value counter, Label label) {
    replace(loop.result, counter);
    replace_label(loop.label(), label);
    rewrite_region(loop.regions[0]);
  }

  void iterate_in_lane(const Instruction& loop, Term counter) {
    Builder& b = builder();
    in_lanes_ = true;
    if (runs_straight(loop)) {
      iterate(loop, counter.value, loop.label());
    } else {
      // A `continue_` needs a loop to name.
      b.for_(b.i32(0), b.i32(1), 1, [&](Value /*zero*/, Label label) { iterate(loop, counter.value, label); });
    }
    in_lanes_ = false;
  }

  /// What is left after the whole vectors runs one by one, because few processors store quickly under a mask.
  void share_independent(const Instruction& loop) {
    Builder& b = builder();
    when_long(loop, lanes_, [&](Term begin, Term end) {
      const Term rest = end - ((end - begin) & (lanes_ - 1));
      b.for_(begin.value, rest.value, lanes_, [&](Value first, Label) {
        for_each_lane([&](Term lane) { iterate_in_lane(loop, term(b, first) + lane); });
      });
      copies_.clear();
      b.for_(rest.value, end.value, 1, [&](Value counter, Label label) { iterate(loop, counter, label); });
    });
  }

  /// A lane notes the iteration of each find of a search, counted from 1, which breaks ties between the lanes.
  void share_reduction(const Instruction& loop, LoopReductions found, Term begin, Term end) {
    Builder& b = builder();
    for (Search& search : found.searches) {
      search.found_at = search.companions.emplace_back(b.add_slot({Type::u32}));
      b.store(*search.found_at, b.u32(0));
    }
    Parts parts = first_parts(found);
    const auto iteration = [&](Term counter) {
      iterate_in_lane(loop, counter);
      for (const Search& search : found.searches) {
        const std::uint32_t found_at = copy_of(search.companions.back());
        b.store(found_at,
                b.select(mapped(search.better), ((counter - begin).to(Type::u32) + 1).value, b.load(found_at)));
      }
    };
    // The last vector is never empty, so it needs no branch of its own.
    const Term last_lane = (end - begin - 1) & (lanes_ - 1);
    const Term rest = end - 1 - last_lane;
    b.for_(begin.value, rest.value, lanes_,
           [&](Value first, Label) { update(parts, parts, [&](Term lane) { iteration(term(b, first) + lane); }); });
    update(parts, parts, [&](Term lane) { b.if_((lane <= last_lane).value, [&] { iteration(rest + lane); }); });

    for (std::int32_t half = lanes_ / 2; half > 0; half /= 2) parts = joined_in_pairs(found, parts, half);
    join_into_variables(b, found, [&](std::uint32_t slot) { return part(parts[slot], begin.like(0)); });
  }

  Parts new_parts(const LoopReductions& found) {
    Parts parts;
    for (const std::uint32_t slot : found.variables())
      parts[slot] = builder().add_slot({builder().outline().slots[slot].type, static_cast<std::uint32_t>(lanes_)});
    return parts;
  }

  Term part(std::uint32_t array, Term lane) { return lane.with(builder().load(array, lane.value, Indices::in_range)); }

  /// A lane starts a reduction from the identity, and a search from what the cell has.
  Parts first_parts(const LoopReductions& found) {
    Builder& b = builder();
    const Parts parts = new_parts(found);
    std::map<std::uint32_t, Value> starts;
    for (const std::uint32_t slot : found.variables()) starts[slot] = b.load(slot);
    for (const Reduction& reduction : found.reductions) starts[reduction.slot] = b.constant(reduction.identity);
    for_each_lane([&](Term lane) {
      for (const auto& [slot, array] : parts) b.store(array, lane.value, starts[slot], Indices::in_range);
    });
    return parts;
  }

  /// A lane loop around code that changes the lanes' copies of the variables.
  void update(const Parts& before, const Parts& after, const std::function<void(Term lane)>& change) {
    Builder& b = builder();
    for_each_lane([&](Term lane) {
      for (const auto& [slot, array] : before) b.store(copy_of(slot), part(array, lane).value);
      change(lane);
      for (const auto& [slot, array] : after) b.store(array, lane.value, b.load(copy_of(slot)), Indices::in_range);
    });
    copies_.clear();
  }

  Parts joined_in_pairs(const LoopReductions& found, const Parts& parts, std::int32_t distance) {
    const Parts joined = new_parts(found);
    update(parts, joined, [&](Term lane) {
      std::map<std::uint32_t, Term> theirs;
      for (const auto& [slot, array] : parts) theirs[copy_of(slot)] = part(array, lane ^ distance);
      join_into_variables(builder(), on_copies(found), [&](std::uint32_t copy) { return theirs[copy]; });
    });
    return joined;
  }

  LoopReductions on_copies(LoopReductions found) {
    for (Reduction& reduction : found.reductions) reduction.slot = copy_of(reduction.slot);
    for (Search& search : found.searches) {
      search.slot = copy_of(search.slot);
      for (std::uint32_t& companion : search.companions) companion = copy_of(companion);
      search.found_at = search.companions.back();
    }
    return found;
  }

  /// The lanes have variables of their own, so that the cell's stay scalars.
  std::uint32_t copy_of(std::uint32_t slot) {
    if (!copies_.contains(slot)) copies_[slot] = builder().add_slot({builder().outline().slots[slot].type});
    return copies_[slot];
  }

  /// A variable that has no copy when it is loaded is one that the loop never changes.
  void access(const Instruction& instruction) {
    const std::uint32_t slot = instruction.slot();
    if (instruction.op == Op::store) return builder().store(copy_of(slot), mapped(instruction.operands[0]));
    replace(instruction.result, builder().load(copies_.contains(slot) ? copies_[slot] : slot));
  }

  Ranges ranges_;
  AccessPatterns patterns_;
  std::int32_t lanes_;
  double gather_cycles_;
  bool in_lanes_ = false;
  std::map<std::uint32_t, std::uint32_t> copies_;
};

}  // namespace

VectorizedKernel vectorize_loops(const Kernel& kernel, std::int32_t lanes, double gather_cycles) {
  if (changes_inputs(kernel)) return {kernel};
  LoopVectorizer vectorizer(kernel, lanes, gather_cycles);
  Kernel vectorized = vectorizer.run();
  return {std::move(vectorized), std::move(vectorizer.lane_loops)};
}

}  // namespace polykern::cpu
