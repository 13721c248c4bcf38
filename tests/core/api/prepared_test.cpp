// A prepared call gives what the plain call would, or says that it cannot.
#include <polykern/prepared_call.hpp>

#include <cstring>

#include "tests/core/every_backend.hpp"

namespace {

std::optional<pk::PreparedCall> prepare(const pk::Kernel& kernel, const std::vector<pk::Argument>& arguments) {
  return pk::PreparedCall::of(kernel, arguments);
}

Floats numbers_in(const pk::PreparedCall::Array& array) {
  Floats numbers(array.shape.count());
  std::memcpy(numbers.data(), array.bytes.data(), array.bytes.size());
  return numbers;
}

const pk::Device& processor() {
  static const pk::Device kDevice({.backend = "cpu"});
  return kDevice;
}

TEST_P(EveryBackend, OnlyTheProcessorTakesAPreparedCall) {
  const pk::Kernel kernel = device().kernel("a => a[this.thread.x] + 1");
  const std::string backend = GetParam();
  EXPECT_EQ(prepare(kernel, {Floats(2)}).has_value(), backend == "cpu" || backend == "reference");
}

TEST(PreparedCall, RunsAgainWithOtherArraysAndNumbers) {
  const pk::Kernel kernel =
      processor().kernel("(by, a) => twice(a[this.thread.x] * by) + this.constants.plus[0]",
                         {.constants = {{"plus", Floats{100}}}, .map = {"function twice(x) { return 2 * x; }"}});
  pk::PreparedCall call = prepare(kernel, {0.5, Floats{1, 2}}).value();
  EXPECT_EQ(kernel.backend(), "cpu");
  EXPECT_EQ(numbers_in(call.run()[0]), (Floats{101, 102}));

  kernel.set_constants({{"plus", Floats{0}}});
  const Floats other{3, 4};
  ASSERT_FALSE(call.arrays()[0]);
  std::memcpy(call.arrays()[1].value().bytes.data(), other.data(), sizeof(float) * other.size());
  call.set(0, 1.5);
  const auto results = call.run();
  ASSERT_EQ(results.size(), 2U);
  EXPECT_EQ(numbers_in(results[0]), (Floats{109, 112}));
  EXPECT_EQ(numbers_in(results[1]), (Floats{9, 12}));
  EXPECT_ERROR(InvalidError, "no number", call.set(1, 2));
}

TEST(PreparedCall, GivesNothingForNumbersThatNeedOtherCodeOrMuchWork) {
  const pk::Kernel kernel = processor().kernel(
      "n => { let sum = 0; for (let i = 0; i < n; i++) sum += Math.sqrt(i); return sum; }", {.output = {.x = 16}});
  pk::PreparedCall call = prepare(kernel, {5}).value();
  for (const pk::Argument& number : std::vector<pk::Argument>{-1, 2.5, true, 100'000, 30'000}) {
    call.set(0, number);
    EXPECT_TRUE(call.run().empty());
  }
  call.set(0, 2);
  EXPECT_EQ(numbers_in(call.run()[0]), Floats(16, 1));
}

TEST(PreparedCall, IsNotMadeForACallThatIsLargeOrDoesMoreThanLaunch) {
  const pk::Device& device = processor();
  const pk::Settings one{.output = {.x = 1}};
  EXPECT_FALSE(prepare(device.kernel("a => a[0]", one), {Floats(1 << 20)}));
  EXPECT_FALSE(prepare(device.kernel("() => 1", {.output = {.x = 1 << 14}}), {}));
  EXPECT_FALSE(prepare(device.kernel("() => Math.random()", one), {}));
  EXPECT_FALSE(prepare(device.kernel("a => a[1]", {.output = {.x = 1}, .debug = true}), {Floats(1)}));
  EXPECT_FALSE(prepare(device.kernel("a => { a[0] = 1; }", {.writable = {"a"}}), {device.tensor(Floats(1))}));
  EXPECT_ERROR(InvalidError, "is missing", prepare(device.kernel("a => a[0]", one), {}));
}

}  // namespace
