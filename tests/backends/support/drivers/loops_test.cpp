// Long loops give the right answer or an error. Where the driver cuts loops, every shape of loop shows it.
#include <functional>

#include "ir/term.hpp"
#include "tests/backends/support/row_device.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Label;
using ir::Term;
using ir::Value;

/// Builds loops that call `turn` as many times in all as `turns`, a multiple of 100, says.
using Loops = std::function<void(ir::Builder&, Term turns, const std::function<void()>& turn)>;

void counted(ir::Builder& b, Term turns, const std::function<void()>& turn) {
  b.for_(b.i32(0), turns.value, 1, [&](Value, Label) { turn(); });
}

void tested_last(ir::Builder& b, Term turns, const std::function<void()>& turn) {
  const std::uint32_t left = b.add_slot({ir::Type::i32});
  b.store(left, turns.value);
  b.loop([&](Label loop) {
    turn();
    b.store(left, (turns.with(b.load(left)) - 1).value);
    b.if_((turns.with(b.load(left)) > 0).value, [&] { b.continue_(loop); });
    b.break_(loop);
  });
}

void nested(ir::Builder& b, Term turns, const std::function<void()>& turn) {
  tested_last(b, turns / 100, [&] { counted(b, turns.like(100), turn); });
}

void long_inside_single(ir::Builder& b, Term turns, const std::function<void()>& turn) {
  tested_last(b, lesser(turns, 1), [&] { counted(b, turns, turn); });
}

void in_sequence(ir::Builder& b, Term turns, const std::function<void()>& turn) {
  for (int part = 0; part < 4; ++part) counted(b, turns / 4, turn);
}

void in_branches(ir::Builder& b, Term turns, const std::function<void()>& turn) {
  b.if_((turns > 1000).value, [&] { tested_last(b, turns, turn); }, [&] { counted(b, turns, turn); });
}

ir::Kernel kernel_of(const Loops& loops) {
  ir::Builder b(outline_for({.grid = {3, 1, 1}, .inputs = {Array::mixed(Element::i32, {3})}}, {{Element::i32}}));
  const Term turns{.builder = &b, .value = b.read(0, {b.cell(0)})};
  const std::uint32_t state = b.add_slot({ir::Type::i32});
  loops(b, turns, [&] { b.store(state, ((turns.with(b.load(state)) * 5 + 1) & 0xFFFFFF).value); });
  b.emit(0, 0, b.load(state));
  return std::move(b).finish();
}

double state_after(int turns) {
  int state = 0;
  for (int turn = 0; turn < turns; ++turn) state = (state * 5 + 1) & 0xFFFFFF;
  return state;
}

class LongLoops : public testing::TestWithParam<Subject> {
 protected:
  /// Only the middle cell makes many turns.
  [[nodiscard]] double run(const ir::Kernel& kernel, const PluginDevice::Program& program, int turns) const {
    const Call call{.grid = {3, 1, 1}, .inputs = {Array::of(Element::i32, {100, static_cast<double>(turns), 100})}};
    return device_.run(program, kernel, call)[0].at(1);
  }

  RowDevice device_{GetParam().plugin, GetParam().options};
  bool cuts_ = device_.capability("loop_budget") != "none";
};

TEST_P(LongLoops, ALongLoopOfAnyShapeIsRightOrReported) {
  for (const Loops& loops :
       std::vector<Loops>{counted, tested_last, nested, long_inside_single, in_sequence, in_branches}) {
    const ir::Kernel kernel = kernel_of(loops);
    const PluginDevice::Program program = device_.compile(kernel);
    if (cuts_) {
      EXPECT_THAT([&] { return run(kernel, program, 100000); },
                  fails_with(POLYKERN_UNSUPPORTED, describe(ir::Failure::loop_cut_short)));
    } else {
      EXPECT_EQ(run(kernel, program, 100000), state_after(100000));
    }
    EXPECT_EQ(run(kernel, program, 64000), state_after(64000));
  }
}

TEST_P(LongLoops, NoCountNearTheDriversLimitGivesAWrongNumber) {
  for (const Loops& loops : std::vector<Loops>{counted, tested_last}) {
    const ir::Kernel kernel = kernel_of(loops);
    const PluginDevice::Program program = device_.compile(kernel);
    for (int turns = 65528; turns < 65540; ++turns) {
      try {
        EXPECT_EQ(run(kernel, program, turns), state_after(turns));
      } catch (const PluginError&) {
        EXPECT_TRUE(cuts_ && turns > 65532) << turns;
      }
    }
  }
}

TEST_P(LongLoops, CellsThatShareAShaderNeverGetAWrongNumber) {
  // Each cell stays within the driver's budget, and four together do not.
  ir::Builder b(outline_for({.grid = {40, 1, 1}}, {{Element::i32}}));
  b.outline().dense_textures = true;
  const Term x{.builder = &b, .value = b.cell(0)};
  const std::uint32_t state = b.add_slot({ir::Type::i32});
  counted(b, x + 40000, [&] { b.store(state, ((x.with(b.load(state)) * 5 + 1) & 0xFFFFFF).value); });
  b.emit(0, 0, b.load(state));
  ir::Kernel kernel = std::move(b).finish();
  std::vector<double> expected(40);
  for (int turns = 40000; double& cell : expected) cell = state_after(turns++);
  try {
    EXPECT_EQ(device_.run(kernel, {.grid = {40, 1, 1}})[0].values(), expected);
  } catch (const PluginError& error) {
    EXPECT_TRUE(cuts_ && error.what() == describe(ir::Failure::loop_cut_short)) << error.what();
  }
  kernel.dense_textures = false;
  EXPECT_EQ(device_.run(kernel, {.grid = {40, 1, 1}})[0].values(), expected);
}

TEST_P(LongLoops, AKernelThatCannotBeCutNeedNotBeWaitedFor) {
  const PluginDevice::Buffer input = device_.filled({100, 100, 100});
  const PluginDevice::Buffer output = device_.filled({0, 0, 0});
  const ir::Kernel kernel =
      kernel_of([&](ir::Builder& b, Term turns, const auto& turn) { counted(b, lesser(turns, 65000), turn); });
  EXPECT_EQ(device_.start(device_.compile(kernel), input, output, 3).must_wait, 0);
}

INSTANTIATE_TEST_SUITE_P(, LongLoops, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

}  // namespace
}  // namespace polykern::test
