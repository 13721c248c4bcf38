// Control flow in which neighbouring cells part ways, and kernels that fail.
#include "ir/builder.hpp"
#include "ir/transform/simplify/simplify.hpp"
#include "tests/backends/support/random_kernel.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Op;
using ir::Type;
using ir::Value;

void increase(ir::Builder& b, std::uint32_t slot, Value amount) {
  b.store(slot, b.apply(Op::add, {b.load(slot), amount}));
}

TEST_P(Backend, EachCellLeavesALoopInItsOwnTime) {
  const Call call{.grid = {101, 1, 1}};
  ir::Builder b(outline_for(call, {{Element::i32}}));
  const std::uint32_t number = b.add_slot({Type::i32});
  const std::uint32_t steps = b.add_slot({Type::i32});
  b.store(number, b.apply(Op::add, {b.cell(0), b.i32(1)}));
  b.loop([&](ir::Label loop) {
    const Value n = b.load(number);
    b.if_(b.apply(Op::eq, {n, b.i32(1)}), [&] { b.break_(loop); });
    increase(b, steps, b.i32(1));
    b.if_(b.apply(Op::eq, {b.apply(Op::bit_and, {n, b.i32(1)}), b.i32(0)}), [&] {
      b.store(number, b.apply(Op::div, {n, b.i32(2)}));
      b.continue_(loop);
    });
    b.store(number, b.apply(Op::add, {b.apply(Op::mul, {n, b.i32(3)}), b.i32(1)}));
  });
  b.emit(0, 0, b.load(steps));
  const ir::Kernel collatz = std::move(b).finish();
  EXPECT_TRUE(agrees(collatz, call));
  EXPECT_EQ(device().run(collatz, call)[0].at(26), 111);
}

TEST_P(Backend, CellsThatLeaveAnIterationAtDifferentPlacesAllGoOnToTheNext) {
  const Call call{.grid = {37, 1, 1}};
  ir::Builder b(outline_for(call, {{Element::i32}}));
  const std::uint32_t count = b.add_slot({Type::i32});
  b.for_(b.i32(0), b.i32(600), 1, [&](Value iteration, ir::Label loop) {
    for (const int divisor : {2, 3}) {
      const Value rest = b.apply(Op::rem, {b.apply(Op::add, {b.cell(0), iteration}), b.i32(divisor)});
      b.if_(b.apply(Op::eq, {rest, b.i32(0)}), [&] { b.continue_(loop); });
    }
    increase(b, count, b.i32(1));
  });
  b.emit(0, 0, b.load(count));
  // Of any six numbers in a row, two are multiples of neither 2 nor 3.
  EXPECT_EQ(device().run(std::move(b).finish(), call)[0].values(), std::vector<double>(37, 200));
}

TEST_P(Backend, ACounterStopsShortOfItsEndWithoutOverflowing) {
  const Call call{.grid = {70, 3, 1}};
  for (const std::int32_t step : {1, 7, -1, -7}) {
    ir::Builder b(outline_for(call, {{Element::i32}}));
    const std::uint32_t sum = b.add_slot({Type::i32});
    const Value edge = b.i32(step > 0 ? INT32_MAX : INT32_MIN);
    const Op inward = step > 0 ? Op::sub : Op::add;
    for (const Value distance : {b.cell(0), b.cell(1)}) {
      const Value near = b.apply(inward, {edge, distance});
      const Value far = b.apply(inward, {near, b.i32(20)});
      for (const auto& [begin, end] :
           {std::pair{near, edge}, {far, near}, {b.apply(inward, {edge, b.i32(30)}), near}}) {
        b.for_(begin, end, step, [&](Value counter, ir::Label) { increase(b, sum, counter); });
      }
    }
    b.emit(0, 0, b.load(sum));
    EXPECT_TRUE(agrees(std::move(b).finish(), call));
  }
}

TEST_P(Backend, ABranchThatNoCellTakesTouchesNoMemory) {
  const Call call{.grid = {70, 2, 1}, .inputs = {Array::mixed(Element::i32, {70})}};
  ir::Builder b(outline_for(call, {{Element::i32}}));
  const std::uint32_t result = b.add_slot({Type::i32});
  const Value here = b.read(0, {b.cell(0)});
  const Value far = b.apply(Op::mul, {b.cell(1), b.i32(1 << 30)});
  const Value both = b.apply(Op::bit_and, {b.apply(Op::lt, {here, b.i32(0)}), b.apply(Op::lt, {far, b.i32(70)})});
  b.if_(both, [&] { b.store(result, b.read(0, {far}, ir::Indices::in_range)); });
  b.emit(0, 0, b.load(result));
  EXPECT_TRUE(agrees(std::move(b).finish(), call));
}

TEST_P(Backend, RandomKernelsMatchTheInterpreter) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Trial trial = random_trial(seed, must_run(Type::i64) ? Type::i64 : Type::u32);
    if (seed % 2 == 1) trial.kernel = ir::simplify(trial.kernel);
    ASSERT_TRUE(agrees(trial)) << "seed " << seed;
  }
}

TEST_P(Backend, OneFailingCellFailsTheCallAndNoLaterOne) {
  for (const auto& [failure, status] :
       {std::pair{ir::Failure::mistake, POLYKERN_INVALID}, {ir::Failure::loop_cut_short, POLYKERN_UNSUPPORTED}}) {
    Call call{.grid = {1001, 1, 1}};
    ir::Builder b(outline_for(call, {{Element::i32}}));
    b.outline().scalars = {{Type::i32, {0, 2000}}};
    b.if_(b.apply(Op::eq, {b.cell(0), b.scalar(0)}), [&, why = failure] { b.fail(why); });
    b.emit(0, 0, b.cell(0));
    const ir::Kernel kernel = std::move(b).finish();
    const PluginDevice::Program program = device().compile(kernel);

    call.scalars = {1000};
    try {
      static_cast<void>(device().run(program, kernel, call));
      ADD_FAILURE() << "the call succeeded";
    } catch (const PluginError& error) {
      EXPECT_EQ(error.status, status);
      EXPECT_EQ(error.what(), ir::describe(failure));
    }
    call.scalars = {1001};
    EXPECT_TRUE(agrees(program, kernel, call));
  }
}

}  // namespace
}  // namespace polykern::test
