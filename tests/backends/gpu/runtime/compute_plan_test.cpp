// Planning, with an emitter that knows no shading language.
#include "backends/gpu/runtime/compute_plan.hpp"

#include <gmock/gmock.h>

#include "ir/analysis/cost.hpp"
#include "ir/builder.hpp"
#include "ir/print.hpp"

namespace polykern::gpu {
namespace {

ComputeShader emit_listing(const ir::Kernel& kernel, const ComputeOptions& /*options*/) {
  return {.source = ir::print(kernel), .parameters = {{ShaderParameter::Kind::length, 1, 2}}};
}

/// Adds up the cell's coordinate, as often as a scalar says.
ir::Kernel summing() {
  ir::Builder b({.scalars = {{ir::Type::i32, {0, 1000}}}, .outputs = {{ir::Element::i32}}});
  b.outline().grid[0] = ir::Bounds::exactly(100);
  const std::uint32_t sum = b.add_slot({ir::Type::i32});
  b.for_(b.i32(0), b.scalar(0), 1,
         [&](ir::Value, ir::Label) { b.store(sum, b.apply(ir::Op::add, {b.load(sum), b.cell(0)})); });
  b.emit(0, 0, b.load(sum));
  return std::move(b).finish();
}

ComputePlan plan_with(const Quirks& quirks) {
  return plan_compute(summing(), {.threads = {32, 1, 1}}, {.emit = emit_listing, .quirks = quirks});
}

TEST(ComputePlan, AQuirkAddsItsScalarsOnlyWhereItApplies) {
  const auto added = [](const Quirks& quirks) { return plan_with(quirks).steps.at(0).added_scalars; };
  EXPECT_THAT(added({}), testing::IsEmpty());
  EXPECT_THAT(added({.cut_loops = true, .loop_budget = 2000}), testing::IsEmpty());
  EXPECT_THAT(added({.rewritten_floats = true, .lost_negations = true, .cut_loops = true, .loop_budget = 500}),
              testing::ElementsAre(0, 3, 0, 0));
}

TEST(ComputePlan, ComesBackFromItsBytes) {
  const ComputePlan plan = plan_with({.cut_loops = true, .loop_budget = 500});
  ComputePlan restored;
  ir::deserialize(ir::serialize(plan), restored);
  const ComputeStep& step = restored.steps.at(0);
  EXPECT_EQ(step.shader.source, plan.steps[0].shader.source);
  EXPECT_EQ(step.shader.parameters, plan.steps[0].shader.parameters);
  EXPECT_EQ(step.added_scalars, plan.steps[0].added_scalars);
  EXPECT_EQ(step.tile, (Extent{32, 1, 1}));
  EXPECT_EQ(step.workload.instructions, plan.steps[0].workload.instructions);
}

TEST(ComputePlan, CountsWhatAnInvocationRunsAfterLowering) {
  ir::Builder b({.scalars = {{ir::Type::f32}}, .outputs = {{ir::Element::f32}}});
  b.outline().grid[0] = ir::Bounds::exactly(4096);
  b.emit(0, 0, b.apply(ir::Op::pow, {b.convert(ir::Type::f32, b.cell(0)), b.scalar(0)}));
  const ir::Kernel power = std::move(b).finish();
  const auto instructions = [&](std::uint32_t cells) {
    const Schedule schedule{.threads = {32, 1, 1}, .block = {cells, 1, 1}};
    return plan_compute(power, schedule, {.emit = emit_listing}).steps.at(0).workload.instructions;
  };
  EXPECT_GT(instructions(1), 10 * most_instructions(power));
  EXPECT_GT(instructions(4), 2 * instructions(1));
}

}  // namespace
}  // namespace polykern::gpu
