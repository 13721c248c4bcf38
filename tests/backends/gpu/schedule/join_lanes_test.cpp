// Joins of lanes on the interpreter, for devices with subgroups of many sizes.
#include "backends/gpu/schedule/passes/join_lanes.hpp"

#include <gmock/gmock.h>

#include <bit>

#include "backends/common/backend.hpp"
#include "backends/gpu/schedule/passes/tiling.hpp"
#include "backends/gpu/schedule/plan.hpp"
#include "ir/features.hpp"
#include "ir/interpret.hpp"
#include "ir/verify.hpp"

namespace polykern::ir {
namespace {

struct Join {
  gpu::LaneLayout lanes{};
  std::uint32_t invocations = 0;
  std::uint32_t subgroup_size = 1;
  Op op = Op::add;
  Element element = Element::f32;
  std::uint32_t rounds = 1;
};

/// Each invocation starts from its element of the input, joins in a loop, and puts what it then holds.
Kernel joining(const Join& join) {
  const Bounds cells = Bounds::exactly(join.invocations);
  Builder builder({.grid = {cells, Bounds::exactly(1), Bounds::exactly(1)},
                   .inputs = {{join.element, {cells}}},
                   .outputs = {{join.element}},
                   .slots = {{.type = value_type(join.element)}},
                   .group = {join.invocations, {join.invocations, 1, 1}}});
  const Term self = gpu::invocation(builder).to(Type::i32);
  builder.store(0, builder.read(0, {self.value}));
  repeat(self.like(join.rounds), [&](Term, Label) {
    gpu::join_lanes(builder, {.reductions = {{.op = join.op}}}, join.lanes, {.subgroup_size = join.subgroup_size});
  });
  builder.put(0, self.value, builder.load(0));
  return std::move(builder).finish();
}

template <typename Number>
std::vector<Number> joined(const Join& join, const std::vector<Number>& numbers) {
  const Kernel kernel = joining(join);
  verify(kernel, Form::scheduled);
  std::vector<Number> results(numbers.size());
  interpret(
      kernel,
      {.grid = {static_cast<std::int32_t>(numbers.size()), 1, 1}, .inputs = {{numbers.data(), {std::ssize(numbers)}}}},
      {results.data()});
  return results;
}

std::size_t count_of(Op op, const Join& join) {
  const Kernel kernel = joining(join);
  std::size_t count = 0;
  walk(kernel.body, [&](const Instruction& instruction) { count += instruction.op == op ? 1U : 0U; });
  return count;
}

/// Each round after the first multiplies the sum by the number of lanes.
void expect_sums(const Join& join) {
  const auto [count, stride, pairwise] = join.lanes;
  std::vector<std::int32_t> numbers(join.invocations);
  for (std::int32_t index = 0; std::int32_t& number : numbers) number = (index++ * 37 % 101) - 60;
  std::vector<std::int32_t> expected(numbers.size());
  for (std::uint32_t self = 0; self < numbers.size(); ++self) {
    const std::uint32_t first = self - (self / stride % count * stride);
    for (std::uint32_t lane = 0; lane < count; ++lane) expected[self] += numbers[first + (lane * stride)];
    for (std::uint32_t round = 1; round < join.rounds; ++round) expected[self] *= static_cast<std::int32_t>(count);
  }
  EXPECT_EQ(joined(join, numbers), expected)
      << count << " lanes " << stride << " apart, subgroups of " << join.subgroup_size;
}

TEST(JoinLanes, GivesEachLaneTheSumAgainAndAgain) {
  for (const std::uint32_t size : {1U, 2U, 4U, 32U, 128U}) {
    for (const gpu::LaneLayout lanes :
         {gpu::LaneLayout{1, 1}, {4, 1}, {128, 1}, {32, 2}, {16, 8}, {8, 3}, {64, 2, true}})
      expect_sums({lanes, 384, size, Op::add, Element::i32, 3});
    expect_sums({{2, 1}, 6, size, Op::add, Element::i32, 3});
  }
}

TEST(JoinLanes, LeavesTheSameBitsInAllLanes) {
  std::vector<float> numbers(64);
  for (float number = 1; float& entry : numbers) entry = number *= -1.37F;
  for (const std::uint32_t size : {1U, 4U, 64U}) {
    const std::vector<float> sums = joined({{64, 1}, 64, size}, numbers);
    EXPECT_THAT(sums, testing::Each(sums[0]));
  }
}

TEST(JoinLanes, KeepsNanAndTheSignOfZero) {
  std::vector<float> numbers(32);
  numbers[5] = -0.0F;
  numbers[27] = NAN;
  for (const std::uint32_t size : {1U, 4U, 32U}) {
    const std::vector<float> least = joined({{16, 1}, 32, size, Op::min}, numbers);
    for (std::size_t lane = 0; lane < 16; ++lane) {
      EXPECT_EQ(std::bit_cast<std::uint32_t>(least[lane]), 0x80000000);
      EXPECT_THAT(least[16 + lane], testing::IsNan());
    }
  }
}

TEST(JoinLanes, TakesWideNumbersThroughSharedMemory) {
  EXPECT_THAT(joined<double>({{4, 1}, 4, 4, Op::max, Element::f64}, {1, 1 + 0x1p-40, -3, 0}),
              testing::Each(1 + 0x1p-40));
}

TEST(JoinLanes, NeedsFewBarriers) {
  EXPECT_EQ(count_of(Op::barrier, {{32, 1}, 256, 32}), 0U);
  EXPECT_EQ(features_of(joining({{32, 1}, 256, 32})).shared_bytes, 0U);
  EXPECT_EQ(count_of(Op::barrier, {{1024, 1}, 1024, 32}), 1U);
  EXPECT_EQ(count_of(Op::barrier, {{64, 1}, 64, 1}), 2U);
  EXPECT_EQ(count_of(Op::shuffle_xor, {{64, 1}, 64, 1}), 0U);
}

TEST(JoinLanes, IsDeclinedByADeviceWithOtherSubgroups) {
  const Kernel kernel = joining({{8, 1}, 8, 8});
  EXPECT_NO_THROW(gpu::plan_launches(kernel, {}, {.subgroup_size = 8}, {}));
  for (const std::uint32_t size : {1U, 4U, 16U})
    EXPECT_THROW(gpu::plan_launches(kernel, {}, {.subgroup_size = size}, {}), backend::Error);
}

}  // namespace
}  // namespace polykern::ir
