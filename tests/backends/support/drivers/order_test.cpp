// Calls take effect in order although none waits.
#include <array>
#include <thread>
#include <utility>

#include "tests/backends/support/row_device.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;

class CallOrder : public testing::TestWithParam<Subject> {
 protected:
  RowDevice device_{GetParam().plugin, GetParam().options};
};

TEST_P(CallOrder, EachStepOfAChainSeesTheOneBefore) {
  EXPECT_EQ(device_.chain(device_.compile(add_one()), counting(0, 5000), 300), counting(300, 5000));
}

TEST_P(CallOrder, AnInputMayBeOverwrittenAndAProgramReleasedRightAfterALaunch) {
  const PluginDevice::Buffer input = device_.allocate(Element::i32, 50000);
  std::vector<PluginDevice::Buffer> outputs;
  PluginDevice::Program program = device_.compile(add_one());
  for (std::int32_t launch = 0; launch < 20; ++launch) {
    device_.write(input, counting(launch, 50000));
    device_.start(program, input, outputs.emplace_back(device_.allocate(Element::i32, 50000)), 50000);
  }
  program.reset();
  std::int32_t first = 0;
  for (const PluginDevice::Buffer& output : outputs) EXPECT_EQ(device_.read(output, 50000), counting(++first, 50000));
}

// With the same program and buffers each time, nothing forces a launch out before the next.
TEST_P(CallOrder, LaunchesThatAreKeptBackRunBeforeAWriteAReadOrARelease) {
  PluginDevice::Program program = device_.compile(add_one());
  PluginDevice::Buffer from = device_.filled(counting(0, 333));
  PluginDevice::Buffer to = device_.allocate(Element::i32, 333);
  const auto step = [&](int times) {
    for (; times > 0; --times, std::swap(from, to)) device_.start(program, from, to, 333);
  };
  step(150);
  EXPECT_EQ(device_.read(from, 333), counting(150, 333));

  device_.table().gather(device_.handle(), 1);
  step(151);
  device_.write(to, counting(-9, 333));
  EXPECT_EQ(device_.read(to, 333), counting(-9, 333));
  step(2);
  EXPECT_EQ(device_.read(from, 333), counting(303, 333));
  step(3);
  program.reset();
  to.reset();
  device_.table().gather(device_.handle(), 0);
  EXPECT_EQ(device_.read(from, 333), counting(306, 333));
}

TEST_P(CallOrder, ThreadsRunEachOthersLaunches) {
  const PluginDevice::Program program = device_.compile(add_one());
  std::array<std::jthread, 4> threads;
  for (std::int32_t first = 0; std::jthread & thread : threads) {
    thread = std::jthread([&, first = first += 1000] {
      const std::array buffers{device_.filled(counting(first, 77)), device_.allocate(Element::i32, 77)};
      for (std::size_t step = 0; step < 100; ++step)
        device_.start(program, buffers[step % 2], buffers[1 - (step % 2)], 77);
      EXPECT_EQ(device_.read(buffers[0], 77), counting(first + 100, 77));
    });
  }
}

TEST_P(CallOrder, ThreadsShareADeviceAndAProgram) {
  const PluginDevice::Program shared = device_.compile(add_one());
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (std::int32_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, first = 1000 * thread] {
      const PluginDevice::Program own = device_.compile(add_one());
      for (int steps = 1; steps < 30; ++steps) {
        EXPECT_EQ(device_.chain(steps % 2 == 0 ? own : shared, counting(first, 777), steps),
                  counting(first + steps, 777));
      }
    });
  }
}

INSTANTIATE_TEST_SUITE_P(, CallOrder, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

}  // namespace
}  // namespace polykern::test
