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

/// Builds loops that call `body` as many times in all as `iterations`, a multiple of 100, says.
using Loops = std::function<void(ir::Builder&, Term iterations, const std::function<void()>& body)>;

void counted(ir::Builder& b, Term iterations, const std::function<void()>& body) {
  b.for_(b.i32(0), iterations.value, 1, [&](Value, Label) { body(); });
}

void tested_last(ir::Builder& b, Term iterations, const std::function<void()>& body) {
  const std::uint32_t left = b.add_slot({ir::Type::i32});
  b.store(left, iterations.value);
  b.loop([&](Label loop) {
    body();
    b.store(left, (iterations.with(b.load(left)) - 1).value);
    b.if_((iterations.with(b.load(left)) > 0).value, [&] { b.continue_(loop); });
    b.break_(loop);
  });
}

void nested(ir::Builder& b, Term iterations, const std::function<void()>& body) {
  tested_last(b, iterations / 100, [&] { counted(b, iterations.like(100), body); });
}

void long_inside_single(ir::Builder& b, Term iterations, const std::function<void()>& body) {
  tested_last(b, lesser(iterations, 1), [&] { counted(b, iterations, body); });
}

void in_sequence(ir::Builder& b, Term iterations, const std::function<void()>& body) {
  for (int part = 0; part < 4; ++part) counted(b, iterations / 4, body);
}

void in_branches(ir::Builder& b, Term iterations, const std::function<void()>& body) {
  b.if_((iterations > 1000).value, [&] { tested_last(b, iterations, body); }, [&] { counted(b, iterations, body); });
}

ir::Kernel kernel_of(const Loops& loops) {
  ir::Builder b(outline_for({.grid = {3, 1, 1}, .inputs = {Array::mixed(Element::i32, {3})}}, {{Element::i32}}));
  const Term iterations{.builder = &b, .value = b.read(0, {b.cell(0)})};
  const std::uint32_t state = b.add_slot({ir::Type::i32});
  loops(b, iterations, [&] { b.store(state, ((iterations.with(b.load(state)) * 5 + 1) & 0xFFFFFF).value); });
  b.emit(0, 0, b.load(state));
  return std::move(b).finish();
}

double state_after(int iterations) {
  int state = 0;
  for (int done = 0; done < iterations; ++done) state = (state * 5 + 1) & 0xFFFFFF;
  return state;
}

class LongLoops : public testing::TestWithParam<Subject> {
 protected:
  /// Only the middle cell makes many iterations.
  [[nodiscard]] double run(const ir::Kernel& kernel, const PluginDevice::Program& program, int iterations) const {
    const Call call{.grid = {3, 1, 1},
                    .inputs = {Array::of(Element::i32, {100, static_cast<double>(iterations), 100})}};
    return device_.run(program, kernel, call)[0].at(1);
  }

  [[nodiscard]] bool is_cut_short(const PluginError& error) const {
    return cuts_ && error.status == POLYKERN_UNSUPPORTED && error.what() == describe(ir::Failure::loop_cut_short);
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
    for (int iterations = 65528; iterations < 65540; ++iterations) {
      try {
        EXPECT_EQ(run(kernel, program, iterations), state_after(iterations));
      } catch (const PluginError& error) {
        EXPECT_TRUE(is_cut_short(error) && iterations > 65532) << iterations << ": " << error.what();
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
  for (int iterations = 40000; double& cell : expected) cell = state_after(iterations++);
  try {
    EXPECT_EQ(device_.run(kernel, {.grid = {40, 1, 1}})[0].values(), expected);
  } catch (const PluginError& error) {
    EXPECT_TRUE(is_cut_short(error)) << error.what();
  }
  kernel.dense_textures = false;
  EXPECT_EQ(device_.run(kernel, {.grid = {40, 1, 1}})[0].values(), expected);
}

TEST_P(LongLoops, AKernelThatCannotBeCutNeedNotBeWaitedFor) {
  const PluginDevice::Buffer input = device_.filled({100, 100, 100});
  const PluginDevice::Buffer output = device_.filled({0, 0, 0});
  const ir::Kernel kernel = kernel_of(
      [&](ir::Builder& b, Term iterations, const auto& body) { counted(b, lesser(iterations, 65000), body); });
  EXPECT_EQ(device_.start(device_.compile(kernel), input, output, 3).must_wait, 0);
}

INSTANTIATE_TEST_SUITE_P(, LongLoops, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

}  // namespace
}  // namespace polykern::test
