// Lets several invocations share one cell's reductions. Each lane takes some of the loop's iterations, and afterwards
// they join their results. All else they compute alike.
//
//   for %k = 0, 800 { $0 += A(%k) }      =>      for %t = 0, 100 { $0 += A(8 %t + %lane) }
//                                                join 8 lanes of $0
#include "backends/gpu/schedule/passes/passes.hpp"

#include <algorithm>

#include "backends/gpu/schedule/passes/join_lanes.hpp"
#include "backends/gpu/schedule/passes/tiling.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/join_reductions.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class CrossThreadReducer : public Rewriter {
 public:
  CrossThreadReducer(const Kernel& kernel, const Schedule& schedule, const DeviceModel& device)
      : Rewriter(kernel),
        schedule_(schedule),
        device_(device),
        loops_(reduction_loops(kernel)),
        lane_(lane_of(builder(), schedule)) {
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
  Term held(std::uint32_t slot) { return term(builder(), builder().load(slot)); }

  void reduce_loop(const Instruction& loop) {
    found_ = *reductions_of(source(), loop);
    start_partial_result(found_, lane_.number);
    for (Search& search : found_.searches) {
      search.found_at = builder().add_slot({.type = Type::u32});
      search.companions.insert(search.companions.begin(), *search.found_at);
    }
    schedule_.depth > 1 ? run_slices(loop) : run_stretches(loop);
    join_lanes(builder(), found_, {schedule_.lanes, lane_.stride}, device_, JoinRuns::once);
    found_ = {};
  }

  [[nodiscard]] Iterations iterations_of(const Instruction& loop) {
    return {builder(), mapped(loop.operands[0]), mapped(loop.operands[1]), loop.step()};
  }

  void write_iteration(const Instruction& loop, Term iteration, std::uint32_t later = 0) {
    iteration_ = iteration + later;
    replace(loop.result, iterations_of(loop).counter(iteration, later));
    rewrite_region(loop.regions[0]);
  }

  /// The lanes take stretches by turns, so that they read neighbouring elements.
  void run_stretches(const Instruction& loop) {
    const std::uint32_t lanes = schedule_.lanes;
    const std::uint32_t stretch = runs_straight(loop) ? std::clamp(schedule_.stretch, 1U, lanes) : 1;
    const Term count = iterations_of(loop).count();
    const auto one_of_first = [&](Term few) {
      return few.known() == 0 ? few.with(builder().boolean(false)) : lane_.number < few;
    };
    const Term stretches = count / stretch;
    repeat(stretches / lanes + select(one_of_first(stretches % lanes), stretches.like(1), 0),
           [&](Term nth, Label label) {
             replace_label(loop.label(), label);
             for (std::uint32_t later = 0; later < stretch; ++later)
               write_iteration(loop, (nth * lanes + lane_.number) * stretch, later);
           });
    if (const Term rest = count % stretch; rest.known() != 0) {
      builder().if_(one_of_first(rest).value, [&] { write_iteration(loop, stretches * stretch + lane_.number); });
    }
  }

  /// For a loop whose reads will be staged, each lane takes one aligned slice. All slices have the same length, since
  /// the loop will hold barriers. The loop over the rest is kept free of them by its `break`.
  void run_slices(const Instruction& loop) {
    constexpr std::uint32_t kAlignment = 4;
    const std::uint32_t lanes = schedule_.lanes;
    const Term count = iterations_of(loop).count();
    const Term each = count / (kAlignment * lanes) * kAlignment;
    repeat(each, [&](Term nth, Label label) {
      replace_label(loop.label(), label);
      write_iteration(loop, lane_.number * each + nth);
    });
    const Term rest = count % (kAlignment * lanes);
    repeat((rest + (lanes - 1)) / lanes, [&](Term nth, Label label) {
      replace_label(loop.label(), label);
      const Term later = nth * lanes + lane_.number;
      builder().if_((later >= rest).value, [&] { builder().break_(label); });
      write_iteration(loop, each * lanes + later);
    });
  }

  Schedule schedule_;
  DeviceModel device_;
  std::vector<const Instruction*> loops_;
  Lane lane_;
  LoopReductions found_;  ///< Of the loop that is being written.
  Term iteration_;
};

}  // namespace

Kernel cross_thread_reduction(const Kernel& kernel, const Schedule& schedule, const DeviceModel& device) {
  return CrossThreadReducer(kernel, schedule, device).run();
}

}  // namespace polykern::gpu
