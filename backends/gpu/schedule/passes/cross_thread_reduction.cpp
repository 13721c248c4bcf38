// Lets several invocations share one cell's reductions. Each lane takes some of the loop's iterations, and afterwards
// they join their results through shared memory. All else they compute alike.
//
//   for %k = 0, 800 { $0 += A(%k) }      =>      for %t = 0, 100 { $0 += A(8 %t + %lane) }
//                                                store $1[%lane], $0;  barrier;  $0 = $1[0] + ... + $1[7]
#include "backends/gpu/schedule/passes/passes.hpp"

#include <algorithm>
#include <map>

#include "backends/gpu/schedule/passes/tiling.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/join_reductions.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// The lanes whose results one level of the tree joins.
constexpr std::uint32_t kRadix = 8;

class CrossThreadReducer : public Rewriter {
 public:
  CrossThreadReducer(const Kernel& kernel, const Schedule& schedule)
      : Rewriter(kernel), schedule_(schedule), loops_(reduction_loops(kernel)), lane_(lane_of(builder(), schedule)) {
    builder().outline().group.invocations = schedule.invocations();
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (std::ranges::count(loops_, &instruction) > 0) return reduce_loop(instruction);
    copy(instruction);
    if (instruction.op != Op::store) return;
    for (const Search& search : found_.searches) {
      if (search.slot != instruction.slot()) continue;
      builder().store(*search.found_at,
                      select(iteration_.with(mapped(search.better)), iteration_ + 1, held(*search.found_at)).value);
    }
  }

 private:
  /// A value for each variable.
  using State = std::map<std::uint32_t, Term>;

  Term held(std::uint32_t slot) { return term(builder(), builder().load(slot)); }

  void reduce_loop(const Instruction& loop) {
    found_ = *reductions_of(source(), loop);
    start_partial_result(found_, lane_.number);
    for (Search& search : found_.searches) {
      search.found_at = builder().add_slot({.type = Type::u32});
      search.companions.insert(search.companions.begin(), *search.found_at);
    }
    run_share(loop);
    join_lanes();
    found_ = {};
  }

  void run_share(const Instruction& loop) {
    const std::uint32_t lanes = schedule_.lanes;
    const std::uint32_t stretch = runs_straight(loop) ? std::clamp(schedule_.stretch, 1U, lanes) : 1;
    const Iterations iterations(builder(), mapped(loop.operands[0]), mapped(loop.operands[1]), loop.step());
    const auto write_iteration = [&](Term iteration, std::uint32_t later) {
      iteration_ = iteration + later;
      replace(loop.result, iterations.counter(iteration, later));
      rewrite_region(loop.regions[0]);
    };
    const auto one_of_first = [&](Term count) {
      return count.known() == 0 ? count.with(builder().boolean(false)) : lane_.number < count;
    };
    const Term stretches = iterations.count() / stretch;
    repeat(stretches / lanes + select(one_of_first(stretches % lanes), stretches.like(1), 0),
           [&](Term nth, Label label) {
             replace_label(loop.label(), label);
             for (std::uint32_t later = 0; later < stretch; ++later)
               write_iteration((nth * lanes + lane_.number) * stretch, later);
           });
    if (const Term rest = iterations.count() % stretch; rest.known() != 0) {
      builder().if_(one_of_first(rest).value, [&] { write_iteration(stretches * stretch + lane_.number, 0); });
    }
  }

  /// All lanes join the same results in the same order, so they end with the same bits.
  void join_lanes() {
    const Term self = invocation(builder());
    std::map<std::uint32_t, std::uint32_t> exchange;
    State state;
    for (const std::uint32_t slot : found_.variables()) {
      state[slot] = held(slot);
      exchange[slot] =
          builder().add_slot({.type = state[slot].type(), .length = schedule_.invocations(), .shared = true});
    }
    for (std::uint32_t joined = 1; joined < schedule_.lanes; joined *= kRadix) {
      if (joined > 1) builder().barrier();
      for (const auto& [slot, value] : state) store_shared(exchange[slot], self, value.value);
      builder().barrier();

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
    const auto theirs_wins = [&](const Search& search) {
      const Term best = ours.at(search.slot);
      const Term rival = theirs.at(search.slot);
      const Term tie = wins_tie(search, theirs.at(*search.found_at), ours.at(*search.found_at));
      return is_better(search, rival, best) | (equal(rival, best) & tie);
    };
    const auto in = [](const State& state) { return [&state](std::uint32_t slot) { return state.at(slot); }; };
    join_partial_results(found_, in(ours), in(theirs), theirs_wins,
                         [&](std::uint32_t slot, Term joined) { ours[slot] = joined; });
    return ours;
  }

  Schedule schedule_;
  std::vector<const Instruction*> loops_;
  Lane lane_;
  LoopReductions found_;  ///< Of the loop that is being written.
  Term iteration_;
};

}  // namespace

Kernel cross_thread_reduction(const Kernel& kernel, const Schedule& schedule) {
  return CrossThreadReducer(kernel, schedule).run();
}

}  // namespace polykern::gpu
