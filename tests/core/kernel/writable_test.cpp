// What a call that changes its arguments means among other calls. tests/conformance/writable.json has the language.
#include <numeric>
#include <thread>

#include "tests/core/every_backend.hpp"

namespace {

using pk::Tensor;

constexpr auto kCount = "function (counts) { Atomics.add(counts, this.thread.x % 2, 1); }";
constexpr auto kCopy = "a => a[this.thread.x]";
const pk::Settings kCounting{.output = {.x = 11}, .writable = {"counts"}};

class Writing : public testing::TestWithParam<const char*> {
 protected:
  const pk::Device device_{{.backend = GetParam()}};
  const pk::Kernel count_ = device_.kernel(kCount, kCounting);
};

INSTANTIATE_TEST_SUITE_P(, Writing, testing::Values("reference", "cpu", "vulkan", "gl"),
                         [](const auto& test) { return test.param; });

TEST_P(Writing, EarlierCallsClonesAndFuturesSeeTheOldNumbersAndAllElseTheNew) {
  const pk::Kernel copy = device_.kernel(kCopy);
  const Tensor counts = device_.kernel(kCopy, {.return_type = "i32"})(Ints{10, 20});
  const pk::Kernel constant =
      device_.kernel("() => this.constants.c[this.thread.x]", {.output = {.x = 2}, .constants = {{"c", counts}}});
  const Tensor before = copy(counts);
  count_(counts);
  const Tensor clone = counts.clone();
  std::future<Ints> future = pk::to_vector_async<std::int32_t>(counts);
  const Tensor between = copy(counts);
  EXPECT_EQ(floats(count_(counts)), Floats(11));
  count_(counts);
  EXPECT_EQ(ints(before), (Ints{10, 20}));
  for (const Ints& earlier : {ints(clone), future.get(), ints(between)}) EXPECT_EQ(earlier, (Ints{16, 25}));
  for (const Tensor& later : {counts, copy(counts), constant()}) EXPECT_EQ(ints(later), (Ints{28, 35}));
  count_(clone);
  EXPECT_EQ(ints(counts), (Ints{28, 35}));
}

TEST_P(Writing, DropsTheCopiesOnOtherBackends) {
  const Tensor counts = device_.tensor(Ints{0, 0});
  for (int calls = 1; const char* other : {BACKENDS}) {
    count_(counts);
    EXPECT_EQ(ints(pk::Device({.backend = other}).kernel(kCopy)(counts)), (Ints{6 * calls, 5 * calls})) << other;
    ++calls;
  }
  counts.clear();
  count_(counts);
  EXPECT_EQ(ints(counts), (Ints{6, 5}));
}

TEST_P(Writing, TheSameTensorAsAnotherArgumentHasTheOldNumbersThroughout) {
  const pk::Kernel reverse =
      device_.kernel("function (to, from) { to[this.thread.x] = from[999 - this.thread.x]; }", {.writable = {"to"}});
  Ints numbers(1000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor tensor = device_.tensor(numbers);
  reverse(tensor, tensor);
  EXPECT_EQ(ints(tensor), Ints(numbers.rbegin(), numbers.rend()));
}

TEST_P(Writing, NoThreadsCallIsLost) {
  const pk::Kernel both = device_.kernel("function (a, b) { Atomics.add(a, 0, 1); Atomics.add(b, 0, 1); }",
                                         {.output = {.x = 3}, .writable = {"a", "b"}});
  const std::array tensors{device_.tensor(Ints{0}), device_.tensor(Ints{0})};
  std::vector<std::jthread> threads(4);
  for (std::size_t thread = 0; thread < 4; ++thread) {
    threads[thread] = std::jthread([&, first = thread % 2] {
      for (int call = 0; call < 25; ++call) {
        both(tensors[first], tensors[1 - first]);
        EXPECT_EQ(tensors[first].item<int>() % 3, 0);
      }
    });
  }
  threads.clear();
  for (const Tensor& tensor : tensors) EXPECT_EQ(tensor.item<int>(), 300);
}

TEST_P(Writing, ManyCellsContendForFewElements) {
  constexpr int kCells = 100'003;
  const Tensor whole = device_.tensor(Ints{0});
  const Tensor real = device_.tensor(Floats{0});
  const Tensor torn = device_.tensor(Bytes{0});
  device_.kernel(
      "function (a, b, c) { Atomics.add(a, 0, 1); Atomics.add(b, 0, 0.5); c[0] = this.thread.x % 2 ? 0x0F : 0xF0; }",
      {.output = {.x = kCells}, .writable = {"a", "b", "c"}})(whole, real, torn);
  EXPECT_EQ(whole.item<int>(), kCells);
  EXPECT_EQ(real.item<float>(), kCells / 2.0F);
  EXPECT_THAT(torn.item<int>(), testing::AnyOf(0x0F, 0xF0));
}

TEST_P(Writing, ACallThatFailsChangesNothing) {
  const pk::Kernel limited =
      device_.kernel("function (counts, n) { for (let k = 0; k < n; k++) Atomics.add(counts, 0, 1); }",
                     {.output = {.x = 2}, .loop_max_iterations = 5, .writable = {"counts"}});
  const Tensor counts = device_.tensor(Ints{1});
  // The first failure meets a tensor that is still on the host too, and the second one that is not.
  for (const int expected : {1, 11}) {
    EXPECT_THAT([&] { limited(counts, 6); },
                testing::ThrowsMessage<pk::InvalidError>(testing::HasSubstr("loopMaxIterations")));
    EXPECT_EQ(counts.item<int>(), expected);
    limited(counts, 5);
  }
  EXPECT_ERROR(InvalidError, "the result is f32 of shape", limited.into(device_.tensor(Floats{0}), counts, 5));
  EXPECT_EQ(counts.item<int>(), 21);
}

TEST_P(Writing, CountsOnceWhereADriverCutsItsLoopShort) {
  const pk::Kernel slow = pk::Device({.backend = std::string(GetParam()) + ",cpu"})
                              .kernel("function (counts, n) { for (let k = 0; k < n; k++) Atomics.add(counts, 0, 1); }",
                                      {.output = {.x = 2}, .writable = {"counts"}});
  const Tensor counts = device_.tensor(Ints{0});
  for (const int iterations : {1, 70'000}) {
    slow(counts, iterations);
    expect_no_fault(slow.fallbacks());
  }
  EXPECT_EQ(counts.item<int>(), 140'002);
}

TEST_P(Writing, APipelineKeepsTheOrderOfItsCalls) {
  const pk::Kernel copy = device_.kernel(kCopy);
  const pk::Kernel subtract = device_.kernel("(a, b) => a[this.thread.x] - b[this.thread.x]");
  const pk::Pipeline gain([&](const Tensor& counts) {
    const Tensor before = copy(counts);
    count_(counts);
    return subtract(counts, before);
  });
  const Tensor counts = device_.tensor(Ints{1, 2});
  EXPECT_EQ(floats(gain(counts)), (Floats{6, 5}));
  EXPECT_EQ(floats(gain(counts)), (Floats{6, 5}));
  EXPECT_EQ(ints(counts), (Ints{13, 12}));
  EXPECT_ERROR(InvalidError, "one of its arguments", pk::Pipeline([&] { return count_(counts); })());
}

TEST_P(Writing, ASavedKernelStillChangesItsArgument) {
  const Tensor counts = device_.tensor(Ints{1, 2});
  const pk::Kernel loaded = device_.load(count_.save({counts}));
  EXPECT_EQ(loaded(counts).shape(), (pk::Shape{11}));
  EXPECT_EQ(ints(counts), (Ints{7, 7}));
}

TEST_P(Writing, ALambdaChangesAnInOut) {
  const pk::Kernel spread = device_.kernel(
      [](pk::Thread thread, pk::In<float, 1> a, pk::InOut<float, 2> rows, pk::InOut<std::uint8_t, 1> counts) {
        pk::if_(a[thread.x] < 0, [] { pk::return_(); });
        const pk::InOut<float, 1> row = rows[thread.x];
        row[0] = a[thread.x];
        row[1] += row[0] * 2;
        row[2] = row[1];
        row[row.size()] = 9;
        pk::atomic_add(counts[0], 100);
      });
  const Tensor rows = device_.tensor(Floats(12, 1), {4, 3});
  const Tensor counts = device_.tensor(Bytes{0});
  spread(Floats{1, -1, 2, 3}, rows, counts);
  EXPECT_EQ(floats(rows), (Floats{1, 3, 3, 1, 1, 1, 2, 5, 5, 3, 7, 7}));
  EXPECT_EQ(counts.item<int>(), 300 - 256);
}

TEST_P(Writing, ALambdasAtomicsGiveTheOldValue) {
  const pk::Kernel each = device_.kernel(
      [](pk::InOut<std::int32_t, 1> a) {
        return std::array{pk::atomic_add(a[0], 5),
                          pk::atomic_min(a[0], 12),
                          pk::atomic_max(a[0], 13),
                          pk::atomic_and(a[0], 7),
                          pk::atomic_or(a[0], 3),
                          pk::atomic_xor(a[0], 9),
                          pk::atomic_exchange(a[0], 2),
                          pk::atomic_compare_exchange(a[0], 1, 3),
                          pk::atomic_compare_exchange(a[0], 2, 4)};
      },
      {.output = {.x = 1}});
  const Tensor a = device_.tensor(Ints{10});
  EXPECT_EQ(ints(each(a)), (Ints{10, 15, 12, 13, 5, 7, 14, 2, 2}));
  EXPECT_EQ(a.item<int>(), 4);
}

TEST(Writable, TuningAndForcedSchedulesRunNoCellTwice) {
  using Options = std::map<std::string, std::string>;
  for (const Options& options :
       {Options{{"tune", "on"}}, Options{{"schedule", "threads:4x2 block:4x2 lanes:2 parts:2 interior"}},
        Options{{"groups_per_axis", "2"}, {"float_atomics", "0"}}}) {
    const pk::Device device({.backend = "vulkan", .backend_options = {{"vulkan", options}}});
    const Tensor total = device.tensor(Floats{0});
    device.kernel(
        "function (total) { let s = 0; for (let k = 0; k < 64; k++) s += (k + this.thread.x) & 1; Atomics.add(total, "
        "0, s); }",
        {.output = {.x = 301, .y = 67}, .writable = {"total"}})(total);
    EXPECT_EQ(total.item<float>(), 301 * 67 * 32) << options.begin()->first;
  }
}

TEST(Writable, AVulkanDeviceWithoutWideAtomicsDeclinesThoseOnDoubles) {
  const pk::Device device({.backend = "vulkan", .backend_options = {{"vulkan", {{"f64_atomics", "0"}}}}});
  const pk::Settings settings{.output = {.x = 2}, .precision = pk::Precision::double_, .writable = {"a"}};
  const Tensor doubles = device.tensor(std::vector<double>{0.1, 0.2});
  EXPECT_ERROR(DeclinedError, "no atomics on f64", device.kernel("a => { Atomics.add(a, 0, 1); }", settings)(doubles));
  device.kernel("a => { a[this.thread.x] *= 2; }", settings)(doubles);
  EXPECT_EQ(doubles.to_vector<double>(), (std::vector<double>{0.2, 0.4}));
}

TEST(Writable, FragmentBackendsDeclineAndTheNextOneRunsIt) {
  const pk::Device device({.backend = "gles2,gl,cpu", .backend_options = {{"gl", {{"compute", "0"}}}}});
  const pk::Kernel count = device.kernel(kCount, kCounting);
  const Tensor counts = device.tensor(Ints{0, 0});
  count(counts);
  EXPECT_EQ(ints(counts), (Ints{6, 5}));
  expect_no_fault(count.fallbacks());
  EXPECT_THAT(described(count.fallbacks()),
              testing::AllOf(testing::SizeIs(2), testing::Each(testing::HasSubstr("cannot change an argument"))));
}

TEST(Writable, IsExportedToAllButFragmentShaders) {
  const pk::Kernel count = reference().kernel(kCount, kCounting);
  const std::vector<pk::Argument> arguments{Ints{0, 0}};
  for (const char* target : {"glsl", "essl310", "msl", "hlsl"}) {
    EXPECT_THAT(count.export_code(target, arguments), testing::HasSubstr("which it changes")) << target;
  }
  for (const char* target : {"essl300", "essl100", "standalone"}) {
    EXPECT_ERROR(DeclinedError, "cannot change an argument", count.export_code(target, arguments));
  }
}

TEST(Writable, RefusesWhatCouldNotShowOrHasNoMeaning) {
  const pk::Device device = reference();
  const pk::Kernel count = device.kernel(kCount, kCounting);
  const Tensor counts = device.tensor(Ints{0, 0});
  EXPECT_ERROR(InvalidError, "'counts' is writable, and a range is copied", count(Ints{0, 0}));
  EXPECT_ERROR(InvalidError, "cannot be sampled",
               count.sample(std::vector<pk::Argument>{counts}, std::vector<pk::Kernel::Cell>(1)));
  EXPECT_ERROR(InvalidError, "'a' and 'b' are both writable",
               device.kernel("(n, a, b) => { a[0] = b[0] = n; }", {.writable = {"a", "b"}})(1, counts, counts));
  EXPECT_ERROR(InvalidError, "InOut", device.kernel([](pk::Float x) { return x; }, {.writable = {"x"}}));
  EXPECT_ERROR(InvalidError, "returns nothing", device.kernel([](pk::InOut<float, 1>) {}));
  EXPECT_ERROR(SourceError, "index 2 is out of range",
               device.kernel("a => { a[this.thread.x + 1] = 7; }", {.debug = true, .writable = {"a"}})(counts));
  EXPECT_EQ(ints(counts), (Ints{0, 0}));
}

}  // namespace
