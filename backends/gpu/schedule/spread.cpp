#include "backends/gpu/schedule/spread.hpp"

#include <algorithm>
#include <map>

#include "backends/gpu/schedule/tiling.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/rewriter.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// The lanes whose results one round of joining brings together.
constexpr std::uint32_t kRadix = 8;

class Spreader : public Rewriter {
 public:
  Spreader(const Kernel& kernel, const Schedule& schedule)
      : Rewriter(kernel), schedule_(schedule), loops_(reduction_loops(kernel)), lane_(lane_of(builder(), schedule)) {
    builder().outline().group.invocations = schedule.invocations();
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (std::ranges::count(loops_, &instruction) > 0) return spread_loop(instruction);
    copy(instruction);
    if (instruction.op != Op::store) return;
    for (const Search& search : found_.searches) {
      if (search.slot != instruction.target) continue;
      const std::uint32_t when = found_at_.at(search.slot);
      builder().store(when, select(turn_.with(mapped(search.better)), turn_ + 1, held(when)).value);
    }
  }

 private:
  /// A value for each variable.
  using State = std::map<std::uint32_t, Term>;

  Term held(std::uint32_t slot) { return term(builder(), builder().load(slot)); }

  void spread_loop(const Instruction& loop) {
    found_ = *reductions_of(source(), loop);
    std::vector<std::uint32_t> variables;
    for (const auto& [slot, op, identity] : found_.reductions) {
      const Term first = held(slot);
      builder().store(slot, select(equal(lane_.number, 0), first, first.with(builder().constant(identity))).value);
      variables.push_back(slot);
    }
    for (const Search& search : found_.searches) {
      found_at_[search.slot] = builder().add_slot({.type = Type::u32});
      variables.insert(variables.end(), {search.slot, found_at_[search.slot]});
      variables.insert(variables.end(), search.companions.begin(), search.companions.end());
    }
    run_share(loop);
    join_lanes(variables);
    found_ = {};
  }

  void run_share(const Instruction& loop) {
    const std::uint32_t lanes = schedule_.lanes;
    const std::uint32_t stretch = runs_straight(loop) ? std::clamp(schedule_.stretch, 1U, lanes) : 1;
    const Iterations turns(builder(), mapped(loop.operands[0]), mapped(loop.operands[1]), loop.step());
    const auto write_turn = [&](Term turn, std::uint32_t later) {
      turn_ = turn + later;
      replace(loop.result, turns.counter(turn, later));
      rewrite_region(loop.regions[0]);
    };
    const auto one_of_first = [&](Term count) {
      return count.known() == 0 ? count.with(builder().boolean(false)) : lane_.number < count;
    };
    const Term stretches = turns.count() / stretch;
    repeat(stretches / lanes + select(one_of_first(stretches % lanes), stretches.like(1), 0),
           [&](Term round, Label label) {
             replace_label(loop.target, label);
             for (std::uint32_t later = 0; later < stretch; ++later)
               write_turn((round * lanes + lane_.number) * stretch, later);
           });
    if (const Term rest = turns.count() % stretch; rest.known() != 0) {
      builder().if_(one_of_first(rest).value, [&] { write_turn(stretches * stretch + lane_.number, 0); });
    }
  }

  /// All lanes join the same results in the same order, so they end with the same bits.
  void join_lanes(const std::vector<std::uint32_t>& variables) {
    const Term self = invocation(builder());
    std::map<std::uint32_t, std::uint32_t> exchange;
    State state;
    for (const std::uint32_t slot : variables) {
      state[slot] = held(slot);
      exchange[slot] =
          builder().add_slot({.type = state[slot].type(), .length = schedule_.invocations(), .shared = true});
    }
    for (std::uint32_t joined = 1; joined < schedule_.lanes; joined *= kRadix) {
      if (joined > 1) builder().append({.op = Op::barrier});
      for (const auto& [slot, value] : state) store_shared(exchange[slot], self, value.value);
      builder().append({.op = Op::barrier});

      const std::uint32_t radix = std::min(kRadix, schedule_.lanes / joined);
      const std::uint32_t apart = joined * lane_.stride;
      const Term first = self / (apart * radix) * (apart * radix) + self % apart;
      for (std::uint32_t other = 0; other < radix; ++other) {
        State theirs;
        for (const auto& [slot, shared] : exchange)
          theirs[slot] = self.with(load_shared(shared, first + other * apart));
        state = other == 0 ? theirs : join(state, theirs);
      }
    }
    for (const auto& [slot, value] : state) builder().store(slot, value.value);
  }

  [[nodiscard]] State join(State ours, const State& theirs) const {
    for (const auto& [slot, op, identity] : found_.reductions) ours[slot] = binary(op, ours[slot], theirs.at(slot));
    for (const Search& search : found_.searches) {
      const std::uint32_t when = found_at_.at(search.slot);
      const Term best = ours[search.slot];
      const Term rival = theirs.at(search.slot);
      const Term wins_tie = search.comparison == Op::lt ? theirs.at(when) < ours[when] : theirs.at(when) > ours[when];
      const Term wins = (search.least ? rival < best : rival > best) | (equal(rival, best) & wins_tie);
      for (const std::uint32_t slot : {search.slot, when}) ours[slot] = select(wins, theirs.at(slot), ours[slot]);
      for (const std::uint32_t slot : search.companions) ours[slot] = select(wins, theirs.at(slot), ours[slot]);
    }
    return ours;
  }

  Schedule schedule_;
  std::vector<const Instruction*> loops_;
  Lane lane_;
  LoopReductions found_;  ///< Of the loop that is being written.
  /// For each search, a variable with the number of its best turn, from 1; 0 while it has its first value.
  std::map<std::uint32_t, std::uint32_t> found_at_;
  Term turn_;
};

}  // namespace

Kernel spread(const Kernel& kernel, const Schedule& schedule) { return Spreader(kernel, schedule).run(); }

}  // namespace polykern::gpu
