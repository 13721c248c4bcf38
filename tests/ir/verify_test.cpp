#include "ir/verify.hpp"

#include <gmock/gmock.h>

#include <functional>

#include "tests/ir/running_sum.hpp"

namespace polykern::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Instruction& first(Kernel& kernel, Op op) {
  Instruction* found = nullptr;
  walk(kernel.body, [&](Instruction& instruction) {
    if (found == nullptr && instruction.op == op) found = &instruction;
  });
  return *found;
}

TEST(Verifier, NamesTheRuleThatIsBroken) {
  const std::vector<std::pair<std::string, std::function<void(Kernel&)>>> faults{
      {"not emitted", [](Kernel& kernel) { kernel.body.pop_back(); }},
      {"emitted twice", [](Kernel& kernel) { kernel.body.push_back(kernel.body.back()); }},
      {"not defined here", [](Kernel& kernel) { kernel.body.back().operands = {first(kernel, Op::add).result}; }},
      {"differ in type", [](Kernel& kernel) { first(kernel, Op::add).operands[1] = first(kernel, Op::for_).result; }},
      {"number of indices", [](Kernel& kernel) { first(kernel, Op::read).operands.clear(); }},
      {"no such axis", [](Kernel& kernel) { first(kernel, Op::cell).target = 3; }},
      {"too large for its field", [](Kernel& kernel) { kernel.body.back().immediate = std::uint64_t{1} << 32U; }},
      {"not counted", [](Kernel& kernel) { kernel.value_count = 1; }},
      {"label is not around it", [](Kernel& kernel) { kernel.body.insert(kernel.body.begin(), {.op = Op::break_}); }},
      {"grid is out of range", [](Kernel& kernel) { kernel.grid[0] = Bounds::exactly(0); }},
  };
  EXPECT_NO_THROW(verify(running_sum(), Form::structured));
  for (const auto& [rule, damage] : faults) {
    Kernel kernel = running_sum();
    damage(kernel);
    EXPECT_THAT([&] { verify(kernel); }, ThrowsMessage<InvalidKernel>(HasSubstr(rule)));
  }
}

/// Whether a scheduled kernel is valid with this instruction at its end. Value 0 is an i32, 1 a boolean and 2 an f32.
bool is_valid_scheduled(const Instruction& last) {
  Kernel scheduled = outline();
  scheduled.group.invocations = 1;
  scheduled.slots = {{.type = Type::f32, .length = 4, .shared = true}};
  Builder builder(scheduled);
  const std::array values{builder.i32(0), builder.boolean(true), builder.f32(0)};
  builder.put(0, values[0], values[2]);
  scheduled = std::move(builder).finish();
  scheduled.body.push_back(last);
  ++scheduled.value_count;
  try {
    verify(scheduled, Form::scheduled);
    return true;
  } catch (const InvalidKernel&) {
    return false;
  }
}

TEST(Verifier, RefusesANumberThatAnAccessorWouldNarrowToAValidOne) {
  const Value index{0, Type::i32};
  const Value valid{1, Type::boolean};
  const Value fresh{3, Type::f32};
  constexpr std::uint64_t kPastAByte = 1U << 8U;
  constexpr std::uint64_t kPastAWord = std::uint64_t{1} << 32U;
  for (auto [instruction, excess] : std::vector<std::pair<Instruction, std::uint64_t>>{
           {{.op = Op::length, .result = {3, Type::i32}}, kPastAWord},
           {{.op = Op::load_wide, .result = fresh, .operands = {index}, .immediate = 2}, kPastAWord},
           {{.op = Op::atomic_at, .result = fresh, .operands = {index, valid}}, kPastAByte},
           {{.op = Op::fail, .target = 1}, kPastAByte}}) {
    EXPECT_TRUE(is_valid_scheduled(instruction)) << info(instruction.op).name;
    instruction.immediate += excess;
    EXPECT_FALSE(is_valid_scheduled(instruction)) << info(instruction.op).name;
  }
  EXPECT_FALSE(is_valid_scheduled({.op = Op::fail, .target = kPastAByte + 1}));
}

TEST(Verifier, RefusesAWideStoreThatPosesAsARead) {
  const Value number{2, Type::f32};
  EXPECT_TRUE(is_valid_scheduled({.op = Op::store_wide, .operands = {{0, Type::i32}, number, number}}));
  EXPECT_FALSE(is_valid_scheduled({.op = Op::store_wide, .result = {3, Type::f32}, .immediate = 2}));
}

}  // namespace
}  // namespace polykern::ir
