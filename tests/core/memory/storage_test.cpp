// Where a tensor's numbers are, and for how long.
#include <algorithm>
#include <array>
#include <optional>
#include <thread>

#include "tests/core/mock_machine.hpp"

namespace {

using Storage = MockMachine;
using Pool = MockMachine;

const Floats kStored{1, 2, 3};

TEST_F(Storage, AChainOfCallsNeitherWaitsNorLeavesTheDevice) {
  const pk::Device machine = device();
  const pk::Kernel copy = machine.kernel(kCopy);
  pk::Tensor state = machine.tensor(kStored);
  for (int step = 0; step < 10; ++step) state = copy(state);
  EXPECT_EQ(gpu().calls["upload"], 1);
  EXPECT_EQ(gpu().calls["download"] + gpu().calls["wait"], 0);
  machine.wait();
  EXPECT_EQ(gpu().calls["wait"], 10);
  EXPECT_EQ(floats(state), kStored);
}

TEST_F(Storage, ACallerWaitsOnlyIfItKeepsFreeingMemoryThatLaunchesMayHold) {
  constexpr std::size_t kFourMiB = 1 << 20;
  constexpr int kCalls = 40;
  const pk::Kernel copy = device().kernel(kCopy, {.dynamic_output = true, .dynamic_arguments = true});
  for (int call = 0; call < kCalls; ++call) copy(Floats(kFourMiB));
  EXPECT_EQ(gpu().calls["wait"], 0);
  // Each of these frees 8 MiB, once the pool is full.
  for (std::size_t call = 1; call <= kCalls; ++call) copy(Floats(kFourMiB + call));
  const int in_flight = gpu().calls["launch"] - gpu().calls["wait"];
  EXPECT_GE(in_flight, 4);
  EXPECT_LE(in_flight, 8);
}

TEST_F(Storage, APipelinesLaunchesAreGatheredAndItsIntermediatesReused) {
  static MockState* plugin = nullptr;
  static std::vector<std::pair<int, int>> brackets;
  plugin = &gpu();
  gpu().table.gather = [](polykern_device*, std::int32_t on) { brackets.emplace_back(on, plugin->calls["launch"]); };
  // Its loop keeps the calls from fusing.
  const pk::Kernel copy = device().kernel(
      "a => { let v; for (let i = 0; i < 99; i++) v = a[this.thread.x + i - 98] + Math.min(v | 0, 0); return v; }");
  const pk::Pipeline chain([&](pk::Tensor a) {
    for (int step = 0; step < 10; ++step) a = copy(a);
    return a;
  });
  const pk::Tensor result = chain(kStored);
  EXPECT_EQ(brackets, (std::vector<std::pair<int, int>>{{1, 0}, {0, 10}}));
  EXPECT_EQ(gpu().calls["allocate"], 3);
  EXPECT_EQ(gpu().calls["wait"], 0);
  EXPECT_EQ(floats(result), kStored);
}

TEST_F(Storage, ATensorMovesToEachBackendOnce) {
  MockState& other = add_plugin("other", {POLYKERN_INTEGRATED_GPU});
  const pk::Tensor result = device("vulkan").kernel(kCopy)(kStored);
  for (const char* backend : {"other", "cpu", "reference", "other", "cpu", "vulkan"}) {
    EXPECT_EQ(floats(device(backend).kernel(kCopy)(result)), kStored);
  }
  EXPECT_EQ(other.calls["upload"], 1);
  EXPECT_EQ(cpu().calls["upload"], 1);
  EXPECT_EQ(gpu().calls["upload"], 1);
}

TEST_F(Storage, ATensorThatItsBackendHasNoRoomForIsKeptOnTheHost) {
  cpu().memory_limit = 0;
  EXPECT_EQ(floats(device("cpu").tensor(kStored)), kStored);
}

TEST_F(Storage, AWriteTakesItsPlaceInCallOrderAndDropsEveryCopy) {
  const pk::Kernel on_gpu = device("vulkan").kernel(kCopy);
  const pk::Kernel on_cpu = device("cpu").kernel(kCopy);
  const pk::Tensor tensor = on_gpu(kStored);
  const pk::Argument another_handle = tensor;
  const pk::Tensor earlier = on_cpu(tensor);

  tensor.write(std::vector<int>{4, 5, 6});
  EXPECT_EQ(floats(earlier), kStored);
  EXPECT_EQ(floats(on_cpu(another_handle)), (Floats{4, 5, 6}));
  EXPECT_EQ(floats(on_gpu(another_handle)), (Floats{4, 5, 6}));
}

TEST_F(Storage, HandlesDieInAnyOrder) {
  std::array order{0, 1, 2};
  do {
    std::optional<pk::Device> machine = device();
    std::optional<pk::Kernel> copy = machine->kernel(kCopy);
    std::optional<pk::Tensor> result = (*copy)(kStored);
    for (const int handle : order) {
      if (handle == 0) machine.reset();
      if (handle == 1) copy.reset();
      if (handle == 2) result.reset();
      EXPECT_TRUE(!copy || floats((*copy)(kStored)) == kStored);
      EXPECT_TRUE(!result || floats(*result) == kStored);
    }
    EXPECT_EQ(gpu().live, 0);
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Storage, AStaticHandleFromBeforeItsDriverWasLoadedDoesNotCloseItAtExit) {
  const auto program = [&] {
    static std::optional<pk::Tensor> result;
    gpu().table.close = [](polykern_device*) { std::abort(); };
    result = device().kernel(kCopy)(kStored);
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
}

TEST_F(Storage, ThreadsShareADeviceItsKernelsAndItsTensors) {
  const pk::Device machine = device();
  const std::array kernels{machine.kernel(kCopy), device("cpu").kernel(kCopy), reference().kernel(kCopy)};
  const pk::Tensor shared = machine.tensor(Floats(5, 0));
  const auto work = [&](std::size_t thread) {
    for (std::size_t iteration = 0; iteration < 200; ++iteration) {
      const pk::Kernel& first = kernels.at((thread + iteration) % 3);
      const Floats own(1 + (iteration % 9), static_cast<float>(thread));
      EXPECT_EQ(floats(kernels.at(iteration % 3)(first(own))), own);
      if (iteration % 16 == thread) shared.write(Floats(5, static_cast<float>(iteration)));
      const Floats seen = floats(first(shared));
      EXPECT_EQ(seen, Floats(5, seen[0]));
      machine.wait();
    }
  };
  std::array<std::jthread, 8> threads;
  for (std::size_t thread = 0; thread < threads.size(); ++thread) threads.at(thread) = std::jthread(work, thread);
  threads = {};
  EXPECT_EQ(gpu().calls["open"], 1);
}

TEST_F(Pool, ALoopOfStepsReusesTwoBuffers) {
  const pk::Kernel copy = device().kernel(kCopy);
  pk::Tensor state = copy(kStored);
  for (int step = 0; step < 100; ++step) state = copy(state);
  EXPECT_EQ(floats(state), kStored);
  EXPECT_EQ(gpu().calls["allocate"], 2);
}

TEST_F(Pool, IsEmptiedBeforeABackendIsGivenUp) {
  gpu().memory_limit = 1000;
  const pk::Kernel copy = device().kernel(kCopy);
  copy(Floats(100));
  copy(Floats(101));
  EXPECT_EQ(copy.backend(), "vulkan");
  copy(Floats(200));
  EXPECT_EQ(copy.backend(), "cpu");
}

TEST_F(Pool, KeepsABoundedNumberOfBuffers) {
  const pk::Kernel copy = device().kernel(kCopy, {.output = {.x = 1}});
  for (std::size_t size = 1; size <= 1000; ++size) copy(Floats(size));
  EXPECT_LT(gpu().live, 300);
}

TEST_F(Pool, KeepsLittleMoreMemoryThanWasEverInUse) {
  constexpr std::size_t kMebibyte = 1 << 20;
  const pk::Device machine = device();
  for (std::int64_t extra = 0; extra < 6; ++extra) {
    machine.kernel(kCopy, {.output = {.x = (8 << 20) + extra}})(kStored);  // 32 MiB
  }
  EXPECT_LE(gpu().bytes, (33 + 64) * kMebibyte);
}

}  // namespace
