#include "backends/gpu/schedule/plan.hpp"

#include <fmt/ranges.h>

#include "backends/common/errors.hpp"
#include "backends/gpu/schedule/choose.hpp"
#include "backends/gpu/schedule/passes/interior.hpp"
#include "backends/gpu/schedule/passes/passes.hpp"
#include "backends/gpu/schedule/passes/privatize.hpp"
#include "backends/gpu/schedule/passes/shared_tiles.hpp"
#include "backends/gpu/schedule/plan/fit.hpp"
#include "ir/atomics.hpp"
#include "ir/features.hpp"
#include "ir/transform/changes.hpp"
#include "ir/transform/products/matrix_product.hpp"
#include "ir/transform/simplify/passes.hpp"
#include "ir/transform/split_reduction.hpp"
#include "ir/verify.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// Schedules one launch, and notes what it did.
class LaunchPlanner {
 public:
  LaunchPlanner(const Kernel& kernel, const Schedule& schedule, const DeviceModel& device, Arithmetic arithmetic)
      : schedule_(fit(schedule, kernel, device)),
        device_(device),
        arithmetic_(arithmetic),
        runs_once_(changes_inputs(kernel)) {
    const Extent tile = schedule_.tile();
    const std::uint32_t cells = volume(schedule_.block);
    notes_.push_back(fmt::format("tiled {} x {} x {}, {} cell{} an invocation", tile[0], tile[1], tile[2], cells,
                                 cells > 1 ? "s" : ""));
    if (runs_once_) {
      kernel_ = schedule_changes(kernel);
    } else {
      kernel_ = schedule_.interior ? coarsen_with_interior(kernel) : coarsen(kernel);
      if (cells > 1) kernel_ = promote_slots(kernel_);
    }
    kernel_ = finish_launch(kernel_, device);
  }

  void add_to(LaunchSequence& plan) && {
    bool wide = false;
    walk(kernel_.body, [&](const Instruction& any) { wide = wide || (any.is(Trait::wide) && any.is(Trait::flat)); });
    plan.summary += fmt::format("{}{}{} [{}]", plan.launches.empty() ? "" : "; then ", fmt::join(notes_, ", "),
                                wide ? ", wide accesses" : "", to_text(schedule_));
    plan.launches.push_back(std::move(kernel_));
  }

 private:
  /// Arithmetic is legalised while the kernel is still one cell long.
  [[nodiscard]] Kernel prepared(const Kernel& kernel, std::uint32_t unroll) const {
    if (unroll == 1) return legalize_arithmetic(kernel, arithmetic_);
    const Kernel unrolled = unroll_partly(count_loops(split_exits(kernel)), unroll);
    // Iterations without their exits are shorter, so twice as many fit.
    return legalize_arithmetic(batch_exits(unrolled, 2 * unroll), arithmetic_);
  }

  [[nodiscard]] Builder builder_for(Kernel outline) const {
    outline.slots.clear();
    outline.group = {schedule_.invocations(), schedule_.tile()};
    return Builder(outline);
  }

  Kernel schedule_changes(const Kernel& kernel) {
    const auto tiled = [&](const Kernel& cells) {
      const bool in_blocks = schedule_.interior || volume(schedule_.block) > 1;
      return repeat_tiles(in_blocks ? promote_slots(coarsen_with_interior(cells)) : each_cell_once(cells),
                          schedule_.rounds);
    };
    if (!schedule_.privatize) return tiled(kernel);
    const Privatizer privatizer(kernel, schedule_, device_);
    std::ranges::copy(privatizer.notes(), std::back_inserter(notes_));
    return privatizer.join(tiled(privatizer.cells()));
  }

  /// An invocation beyond the grid does nothing, where otherwise it would repeat the cell at the edge.
  [[nodiscard]] Kernel each_cell_once(const Kernel& kernel) const {
    const Kernel code = prepared(kernel, schedule_.unroll);
    Builder builder = builder_for(code);
    const Cell cell = Tiling(builder, schedule_).unchecked_cell(term(builder, builder.u32(0)));
    builder.if_(cell.wanted, [&] {
      Coarsener coarsener(code, builder, {{.at = cell.at}});
      if (volume(schedule_.rounds) > 1) coarsener.clear_slots();
      coarsener.put(coarsener.compute());
    });
    return std::move(builder).finish();
  }

  Kernel coarsen(Kernel kernel) {
    if (schedule_.lanes > 1) {
      kernel = cross_thread_reduction(kernel, schedule_, device_);
      notes_.push_back(fmt::format("reductions spread over {} lanes", schedule_.lanes));
    }
    kernel = prepared(kernel, schedule_.depth > 1 ? 1 : schedule_.unroll);
    Builder builder = builder_for(kernel);
    // Each cell of a block joins its lanes through shared slots of its own.
    const std::uint64_t room = device_.shared_bytes - features_of(kernel).shared_bytes * volume(schedule_.block);
    const std::set<std::uint32_t> cached =
        compute_with_shared_tiles(kernel, builder, Tiling(builder, schedule_), schedule_, room);
    if (!cached.empty())
      notes_.push_back(fmt::format("staged input{} {}", cached.size() > 1 ? "s" : "", fmt::join(cached, " and ")));
    return std::move(builder).finish();
  }

  Kernel coarsen_with_interior(const Kernel& kernel) {
    const Interior interior(kernel);
    const Kernel inner = prepared(interior.kernel(), schedule_.unroll);
    Builder builder = builder_for(inner);
    const Tiling tiling(builder, schedule_);
    if (interior.is_everywhere() && tiling.has_whole_runs() && !runs_once_) return coarsen(kernel);

    notes_.emplace_back("separate code for the interior");
    const Kernel outer = prepared(kernel, 1);
    const auto run = [&](const Kernel& code, std::vector<Cell> cells) {
      Coarsener coarsener(code, builder, std::move(cells));
      coarsener.clear_slots();
      coarsener.put(coarsener.compute());
    };
    // A border's cells go one by one, which keeps the code short, unless their loops would keep the group waiting.
    const auto run_border = [&] {
      if (has_loops(outer.body) && !runs_once_) return run(outer, tiling.cells());
      repeat(term(builder, builder.u32(volume(schedule_.block))), [&](Term index, Label) {
        const Cell cell = tiling.unchecked_cell(index);
        builder.if_(cell.wanted, [&] { run(outer, {{.at = cell.at}}); });
      });
    };
    const std::vector<Cell> cells = tiling.unchecked_cells();
    const Term inside = tiling.block_fits() & term(builder, interior.holds(builder, cells.front().at, cells.back().at));
    builder.if_(inside.value, [&] { run(inner, cells); }, run_border);
    return std::move(builder).finish();
  }

  Schedule schedule_;
  DeviceModel device_;
  Arithmetic arithmetic_;
  bool runs_once_;  ///< No cell may be repeated to fill a block.
  Kernel kernel_;
  std::vector<std::string> notes_;
};

void require_subgroups(const Kernel& kernel, const DeviceModel& device) {
  const std::vector<const Instruction*> makers = definitions(kernel);
  walk(kernel.body, [&](const Instruction& shuffle) {
    if (shuffle.op != Op::shuffle_xor) return;
    const std::uint64_t mask = makers[shuffle.operands[1].id]->constant().bits;
    if (mask >= device.subgroup_size || kernel.group.invocations % device.subgroup_size != 0)
      backend::decline("the kernel's shuffles do not fit subgroups of {}", device.subgroup_size);
  });
}

LaunchSequence as_written(const Kernel& kernel, const DeviceModel& device, Arithmetic arithmetic) {
  const std::uint64_t shared_bytes = features_of(kernel).shared_bytes;
  const std::string groups =
      fmt::format("groups of {} invocations that share {} bytes", kernel.group.invocations, shared_bytes);
  if (kernel.group.invocations > device.invocations || shared_bytes > device.shared_bytes) {
    backend::decline("the device does not allow {}", groups);
  }
  require_subgroups(kernel, device);
  return {{finish_launch(legalize_arithmetic(kernel, arithmetic), device)}, groups};
}

LaunchSequence plan_changes(Kernel kernel, Schedule schedule, const DeviceModel& device, Arithmetic arithmetic) {
  LaunchSequence plan;
  if (schedule.privatize || schedule.split) kernel = promote_elements(kernel);
  if (const auto halves = schedule.split ? split_before_changes(kernel) : std::nullopt) {
    plan = plan_launches(halves->front(), schedule, device, arithmetic);
    // The loops may have got scratch of their own, which comes before what they hand over.
    kernel.inputs.resize(plan.launches.back().inputs.size());
    kernel = split_before_changes(kernel)->back();
    schedule = choose_for_changes(kernel, device);
  }
  LaunchPlanner(kernel, schedule, device, arithmetic).add_to(plan);
  return plan;
}

}  // namespace

Kernel finish_launch(const Kernel& scheduled, const DeviceModel& device) {
  Kernel kernel = vectorize_accesses(legalize_accesses(share_divisions(scheduled)), device.wide_accesses);
  verify(kernel, Form::scheduled);
  return kernel;
}

LaunchSequence plan_launches(const Kernel& kernel, const Schedule& schedule, const DeviceModel& device,
                             Arithmetic arithmetic) {
  if (kernel.scheduled()) return as_written(kernel, device, arithmetic);
  if (changes_inputs(kernel)) return plan_changes(kernel, schedule, device, arithmetic);
  if (const std::optional<Kernel> product = schedule.product ? as_matrix_product(kernel) : std::nullopt) {
    Schedule rest = schedule;
    rest.product = false;
    LaunchSequence plan = plan_launches(*product, rest, device, arithmetic);
    plan.summary.insert(0, fmt::format("as {}, ", describe_product(*product)));
    return plan;
  }

  LaunchSequence plan;
  const auto add = [&](const Kernel& step, const Schedule& how) {
    LaunchPlanner(arrays_to_registers(step), how, device, arithmetic).add_to(plan);
  };
  const auto add_chosen = [&](const Kernel& step) { add(step, choose_for_one_launch(step, device)); };
  if (const auto steps = schedule.share ? share_loops(kernel) : std::nullopt) {
    plan.summary = "loops run once for the cells that share them, ";
    for (const Kernel& step : *steps) add_chosen(step);
  } else if (const Instruction* loop = schedule.parts > 1 ? splittable_loop(kernel) : nullptr) {
    plan.summary = fmt::format("a reduction split into {} parts, ", schedule.parts);
    const auto [parts, whole] = split_reduction(kernel, *loop, schedule.parts);
    add(parts, schedule);
    add_chosen(whole);
  } else {
    add(kernel, schedule);
  }
  return plan;
}

}  // namespace polykern::gpu
