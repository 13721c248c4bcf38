// The builder, the verifier, the printer and the byte format.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "ir/builder.hpp"
#include "ir/bytes.hpp"
#include "ir/interpret.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"

namespace polykern::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Kernel outline() {
  return {.grid = {Bounds::exactly(3), Bounds::exactly(1), Bounds::exactly(1)},
          .inputs = {{Element::f32, {Bounds::exactly(3)}}},
          .outputs = {{Element::f32}},
          .slots = {{Type::f32}}};
}

/// Cell x is the sum of the input's elements before x.
Kernel running_sum() {
  Builder builder(outline());
  builder.for_(builder.i32(0), builder.cell(0), 1, [&](Value index, Label) {
    builder.store(0, builder.apply(Op::add, {builder.load(0), builder.read(0, {index})}));
  });
  builder.emit(0, 0, builder.load(0));
  return std::move(builder).finish();
}

Instruction& first(Kernel& kernel, Op op) {
  Instruction* found = nullptr;
  walk(kernel.body, [&](Instruction& instruction) {
    if (found == nullptr && instruction.op == op) found = &instruction;
  });
  return *found;
}

TEST(Builder, FoldsConstantsAsJavaScriptWould) {
  Builder builder(outline());
  const auto folded = [&](Op op, float a, float b) {
    return builder.constant_of(builder.apply(op, {builder.f32(a), builder.f32(b)})).value().real();
  };
  EXPECT_EQ(folded(Op::rem, -7, 3), -1);
  EXPECT_EQ(folded(Op::pow, -2, 3), -8);
  EXPECT_EQ(folded(Op::pow, 0, 0), 1);
  EXPECT_TRUE(std::isnan(folded(Op::min, NAN, 1)));
  EXPECT_TRUE(std::isnan(folded(Op::pow, 1, INFINITY)));
  EXPECT_TRUE(std::signbit(folded(Op::min, 0, -0.0F)));
}

TEST(Builder, AssumesNoFloatToBeFiniteOrWithoutASignedZero) {
  Builder builder(outline());
  const Value value = builder.read(0, {builder.cell(0)});
  EXPECT_FALSE(builder.constant_of(builder.apply(Op::sub, {value, value})));
  EXPECT_FALSE(builder.constant_of(builder.apply(Op::eq, {value, value})));
  EXPECT_FALSE(builder.constant_of(builder.apply(Op::mul, {value, builder.f32(0)})));
  EXPECT_NE(builder.apply(Op::add, {value, builder.f32(0)}), value);
  EXPECT_EQ(builder.apply(Op::mul, {value, builder.f32(1)}), value);
}

TEST(Builder, SharesAValueOnlyWhereItIsInSight) {
  Builder builder(outline());
  const Value x = builder.cell(0);
  const Value outer = builder.read(0, {x});
  Value inner;
  builder.if_(builder.apply(Op::lt, {x, builder.i32(1)}), [&] {
    EXPECT_EQ(builder.read(0, {x}), outer);
    inner = builder.apply(Op::sqrt, {outer});
  });
  EXPECT_NE(builder.apply(Op::sqrt, {outer}), inner);
  EXPECT_NE(builder.load(0), builder.load(0));
}

TEST(Interpreter, RunsEveryCell) {
  const std::array<float, 3> input{5, 7, 9};
  std::array<float, 3> output{};
  interpret(running_sum(), {.grid = {3, 1, 1}, .inputs = {{input.data(), {3}}}}, {output.data()});
  EXPECT_THAT(output, testing::ElementsAre(0, 5, 12));
}

TEST(Verifier, NamesTheRuleThatIsBroken) {
  const std::vector<std::pair<std::string, std::function<void(Kernel&)>>> faults{
      {"not emitted", [](Kernel& kernel) { kernel.body.pop_back(); }},
      {"emitted twice", [](Kernel& kernel) { kernel.body.push_back(kernel.body.back()); }},
      {"not defined here", [](Kernel& kernel) { kernel.body.back().operands = {first(kernel, Op::add).result}; }},
      {"differ in type", [](Kernel& kernel) { first(kernel, Op::add).operands[1] = first(kernel, Op::for_).result; }},
      {"number of indices", [](Kernel& kernel) { first(kernel, Op::read).operands.clear(); }},
      {"no such axis", [](Kernel& kernel) { first(kernel, Op::cell).target = 3; }},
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

TEST(Printer, ShowsTheInterfaceAndTheNesting) {
  EXPECT_THAT(print(running_sum()), testing::AllOf(HasSubstr("in0: f32[3]\n"), HasSubstr("step 1 {\n  %"),
                                                   HasSubstr("read in0["), HasSubstr("}\n%")));
}

TEST(Bytes, KeepEveryField) {
  Kernel kernel = running_sum();
  kernel.scalars.push_back({Type::i64, {-(std::int64_t{1} << 53U), 7}});
  kernel.slots.push_back({.type = Type::u32, .length = 2, .table = {1, UINT32_MAX}});
  kernel.body.back().position = {1, 200, 30000};
  kernel.relaxed = false;
  kernel.report_out_of_range = kernel.dense_textures = true;
  kernel.float_storage = FloatStorage::floats;
  EXPECT_EQ(from_bytes(to_bytes(kernel)), kernel);
  EXPECT_EQ(Builder(kernel).outline().float_storage, FloatStorage::floats);
}

TEST(Bytes, OfAnotherVersionOrLengthAreRefused) {
  std::vector<std::uint8_t> bytes = to_bytes(running_sum());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(from_bytes(std::span(bytes).first(size)), InvalidKernel) << size;
  }
  bytes.push_back(0);
  EXPECT_THAT([&] { from_bytes(bytes); }, ThrowsMessage<InvalidKernel>(HasSubstr("follow its end")));
  bytes[4] = 99;
  EXPECT_THAT([&] { from_bytes(bytes); }, ThrowsMessage<InvalidKernel>(HasSubstr("version 99")));
}

TEST(Bytes, WithAnyBitFlippedAreRefusedOrAValidKernel) {
  const std::vector<std::uint8_t> sound = to_bytes(running_sum());
  std::size_t refused = 0;
  for (std::size_t bit = 0; bit < sound.size() * 8; ++bit) {
    std::vector<std::uint8_t> bytes = sound;
    bytes[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
    try {
      EXPECT_NE(from_bytes(bytes), running_sum()) << bit;
    } catch (const InvalidKernel&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, sound.size() * 4);
}

}  // namespace
}  // namespace polykern::ir
