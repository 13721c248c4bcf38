// Where a call runs under the default ranking. Time that the library measures can only hasten a move, so a test that
// expects the host makes calls that are too short to be timed, or only a few.
#include <polykern/operations.hpp>

#include <chrono>
#include <cstdlib>
#include <thread>
#include <tuple>

#include "tests/core/mock_machine.hpp"

namespace {

const Floats kThousand(1000, 2);
/// A copy of it takes 0.1 ms by the estimate, so at most some thousands add up to a GPU's start-up.
constexpr std::size_t kMedium = 1 << 20;
constexpr auto kHalve = "a => { let v = a[this.thread.x]; while (v > 9) v /= 2; return v; }";
constexpr auto kRepeatedCopy = R"((a, n) => {
  let v = a[this.thread.x];
  if (v < 0) for (let i = 0; i < n; i++) v = Math.sin(v);
  return v;
})";

class Placement : public MockMachine {
 public:
  [[nodiscard]] bool has_touched_a_gpu() {
    return !gpu().calls.empty() || !gl().calls.empty() || !gles2().calls.empty();
  }
  /// Each launch on `cpu` then takes at least 20 ms.
  void slow_cpu_down() {
    static decltype(polykern_plugin_table::launch) usual = nullptr;
    usual = std::exchange(cpu().table.launch, [](auto... values) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      return usual(values...);
    });
  }

  pk::Device machine = device("");
  pk::Kernel copy = machine.kernel(kCopy);
};

TEST_F(Placement, SmallWorkOfEveryKindLeavesTheDriversAlone) {
  const pk::Tensor tensor = machine.tensor(kThousand);
  const pk::Pipeline twice([&](const pk::Tensor& a) { return copy(copy(a)); });
  pk::Tensor state = tensor;
  for (int call = 0; call < 2000; ++call) {
    ASSERT_EQ(floats(copy(kThousand)), kThousand);
    state = twice(copy(state));
  }
  EXPECT_EQ(floats(state), kThousand);
  std::ignore = pk::scan(tensor);
  std::ignore = pk::sort(tensor);
  std::ignore = pk::sum(tensor);
  machine.wait();
  EXPECT_EQ(copy.backend(), "cpu");
  EXPECT_TRUE(copy.fallbacks().empty());
  EXPECT_FALSE(has_touched_a_gpu());
}

TEST_F(Placement, AHeavyCallGoesToTheGpuWithoutLoadingCpu) {
  const pk::Kernel heavy = machine.kernel(kHeavyCopy);
  EXPECT_EQ(floats(heavy(kThousand)), kThousand);
  EXPECT_EQ(heavy.backend(), "vulkan");
  EXPECT_TRUE(cpu().calls.empty());
}

TEST_F(Placement, SoDoesALargeTensorAnOperationOnOneAndAHeavyPipeline) {
  const pk::Tensor large = machine.tensor(Floats(1 << 24));
  copy(large);
  EXPECT_EQ(copy.backend(), "vulkan");

  const pk::Kernel heavy = device("").kernel(kHeavyCopy);
  EXPECT_EQ(floats(pk::Pipeline([&](const pk::Tensor& a) { return heavy(heavy(a)); })(kThousand)), kThousand);
  EXPECT_TRUE(cpu().calls.empty());

  std::ignore = pk::sort(device("").tensor(Floats(3 * kMedium)));
  EXPECT_EQ(cpu().calls["launch"], 0);
}

TEST_F(Placement, ALoopIsAsLongAsThisCallMakesIt) {
  const pk::Kernel repeated = machine.kernel(kRepeatedCopy);
  repeated(Floats(100'000), 1);
  EXPECT_FALSE(has_touched_a_gpu());
  repeated(Floats(100'000), 30'000);  // It is the same variant.
  EXPECT_EQ(repeated.backend(), "vulkan");
}

TEST_F(Placement, WorkForOneCellDoesNotStartAGpu) {
  machine.kernel(kHeavyCopy)(Floats{1});
  EXPECT_FALSE(has_touched_a_gpu());
}

TEST_F(Placement, CallsThatAddUpMoveOnceAndStay) {
  const pk::Kernel small = machine.kernel(kCopy);
  pk::Tensor state = machine.tensor(Floats(kMedium, 3));
  for (int call = 0; call < 3; ++call) state = copy(state);
  EXPECT_FALSE(has_touched_a_gpu());
  for (int call = 0; call < 5000 && copy.backend() == "cpu"; ++call) {
    state = copy(state);
    // Small calls in between do not hide the heavy ones.
    for (int extra = 0; extra < 10; ++extra) ASSERT_EQ(floats(small(kThousand)), kThousand);
  }
  const int on_cpu = cpu().calls["launch"];
  for (int call = 0; call < 10; ++call) state = copy(state);
  EXPECT_EQ(cpu().calls["launch"], on_cpu);
  EXPECT_EQ(gpu().calls["upload"], 1);
  EXPECT_EQ(gpu().calls["download"], 0);
  EXPECT_EQ(floats(state), Floats(kMedium, 3));
}

TEST_F(Placement, ACallThatIsQuickerThanItsTransferStaysOnTheHost) {
  const Floats large(1 << 24);
  copy(large);
  EXPECT_FALSE(has_touched_a_gpu());
}

TEST_F(Placement, AfterTheMoveASmallCallGoesWhereItsTensorsAre) {
  const pk::Tensor shared = machine.tensor(kThousand);
  const pk::Tensor result = machine.kernel(kHeavyCopy)(shared);
  copy(kThousand);
  EXPECT_EQ(copy.backend(), "cpu");
  for (const pk::Tensor& tensor : {result, shared}) {
    copy(tensor);
    EXPECT_EQ(copy.backend(), "vulkan");
    pk::Pipeline([&] { return copy(copy(tensor)); })();
    std::ignore = pk::scan(tensor);
  }
  copy(Floats(kMedium));
  EXPECT_EQ(copy.backend(), "vulkan");
  EXPECT_EQ(cpu().calls["launch"], 1);
  EXPECT_EQ(gpu().calls["download"], 0);
}

TEST_F(Placement, ATensorOnAGpuOfAnotherDeviceStaysThere) {
  copy(device("vulkan").kernel(kCopy)(kThousand));
  EXPECT_EQ(copy.backend(), "vulkan");
  EXPECT_EQ(gpu().calls["download"], 0);
}

TEST_F(Placement, APipelineIsPlannedOnceForEachSide) {
  const pk::Pipeline twice([&](const pk::Tensor& a) { return copy(copy(a)); });
  const pk::Tensor on_gpu = machine.kernel(kHeavyCopy)(kThousand);
  gpu().calls.clear();
  for (int call = 0; call < 3; ++call) {
    EXPECT_EQ(floats(twice(machine.tensor(kThousand))), kThousand);
    EXPECT_EQ(floats(twice(on_gpu)), kThousand);
  }
  for (MockState* plugin : {&cpu(), &gpu()}) {
    EXPECT_EQ(plugin->calls["compile"], 1);
    EXPECT_EQ(plugin->calls["launch"], 3);
  }
}

TEST_F(Placement, ALoopThatTheDataMakesLongIsFoundOutByTheClock) {
  slow_cpu_down();
  const pk::Kernel halve = machine.kernel(kHalve);
  halve(kThousand);
  EXPECT_EQ(halve.backend(), "cpu");
  for (int call = 0; call < 3; ++call) halve(kThousand);
  EXPECT_EQ(halve.backend(), "vulkan");
}

TEST_F(Placement, APipelinesLongLoopMovesPartOfTheWayThrough) {
  slow_cpu_down();
  // The mock's condition is the first number of the state, so only a failure can end the loop.
  gpu().faults["launch"] = {POLYKERN_INVALID};
  const pk::Kernel first = machine.kernel(kCopy, {.output = {.x = 1}});
  const pk::Pipeline endless([&](const pk::Tensor& a) {
    return pk::repeat({a}, [&](std::vector<pk::Tensor>& state) { return first(state[0] = copy(state[0])); });
  });
  EXPECT_ERROR(InvalidError, "injected into launch", endless(kThousand));
  EXPECT_GT(cpu().calls["launch"], 0);
}

TEST_F(Placement, WithoutCpuTheInterpreterTakesSmallCallsUntilTheyAddUp) {
  cpu().faults["open"] = {POLYKERN_UNSUPPORTED};
  EXPECT_EQ(floats(copy(machine.tensor(kThousand))), kThousand);
  EXPECT_EQ(pk::sum(machine.tensor(Floats(10, 2))).item<float>(), 20);
  EXPECT_EQ(copy.backend(), "reference");
  EXPECT_FALSE(has_touched_a_gpu());
  for (int call = 0; call < 5000 && copy.backend() == "reference"; ++call) copy(kThousand);
  copy(kThousand);
  EXPECT_EQ(copy.backend(), "vulkan");
}

TEST_F(Placement, TheInterpreterIsNotGivenALoopOfUnknownLength) {
  cpu().faults["open"] = {POLYKERN_UNSUPPORTED};
  const pk::Kernel halve = machine.kernel(kHalve);
  halve(kThousand);
  EXPECT_EQ(halve.backend(), "vulkan");
}

TEST_F(Placement, WhatCpuDeclinesGoesToTheRanking) {
  cpu().faults["compile"] = {POLYKERN_UNSUPPORTED};
  EXPECT_EQ(floats(copy(kThousand)), kThousand);
  EXPECT_EQ(copy.backend(), "vulkan");
  EXPECT_EQ(described(copy.fallbacks()), Names{"cpu: injected into compile"});

  gpu().faults["compile"] = {POLYKERN_UNSUPPORTED};
  copy(Floats{1});
  EXPECT_EQ(copy.backend(), "gl");
  EXPECT_EQ(described(copy.fallbacks()), (Names{"cpu: injected into compile", "vulkan: injected into compile"}));
}

TEST_F(Placement, ANativeFunctionWithoutAPortableBodyGoesStraightToTheGpu) {
  const pk::Kernel native =
      machine.kernel("a => f(a[this.thread.x])", {.native_functions = {{"f", "float f(float v) { return v; }"}}});
  native(kThousand);
  EXPECT_EQ(native.backend(), "vulkan");
  EXPECT_TRUE(cpu().calls.empty());
}

TEST_F(Placement, AListOfBackendsIsObeyed) {
  for (const char* list : {"vulkan", "vulkan,cpu"}) {
    const pk::Kernel small = device(list).kernel(kCopy);
    small(Floats{1});
    EXPECT_EQ(small.backend(), "vulkan");
  }
  const pk::Kernel heavy = device("cpu,vulkan").kernel(kHeavyCopy);
  heavy(kThousand);
  EXPECT_EQ(heavy.backend(), "cpu");
}

TEST_F(Placement, InfoNamesTheGpuAndPaysForItsStart) {
  EXPECT_EQ(machine.info().selected, "vulkan");
  copy(Floats(kMedium));
  EXPECT_EQ(copy.backend(), "vulkan");
  copy(kThousand);
  EXPECT_EQ(copy.backend(), "cpu");
}

TEST_F(Placement, TheLogGivesTheReasons) {
  setenv("POLYKERN_LOG", "info", 1);
  testing::internal::CaptureStderr();
  copy(kThousand);
  machine.kernel(kHeavyCopy)(kThousand);
  unsetenv("POLYKERN_LOG");
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(log, testing::HasSubstr("small calls run on cpu, which is quicker than starting a GPU"));
  EXPECT_THAT(log, testing::HasSubstr("calls now go to vulkan:0, since the work is heavy"));
}

TEST_F(Placement, ThreadsMayMoveTogether) {
  const pk::Kernel heavy = machine.kernel(kHeavyCopy);
  const auto work = [&] {
    for (int call = 0; call < 50; ++call) EXPECT_EQ(floats((call % 25 == 24 ? heavy : copy)(kThousand)), kThousand);
  };
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  EXPECT_EQ(gpu().calls["open"], 1);
  EXPECT_EQ(gpu().calls["launch"], 8);
}

}  // namespace
