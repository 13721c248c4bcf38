// What happens when a backend declines or fails, in the call or after it.
#include "tests/core/mock_machine.hpp"

namespace {

using Fallback = MockMachine;
using LateFailure = MockMachine;

const Floats kData{1, 2, 3};

TEST_F(Fallback, TheNextBackendTakesACallThatFailsAtAnyEntry) {
  for (const std::string entry : {"list_devices", "open", "compile", "allocate", "upload", "launch"}) {
    for (const polykern_status status : {POLYKERN_UNSUPPORTED, POLYKERN_OUT_OF_MEMORY, POLYKERN_DEVICE_LOST}) {
      gpu().faults = {{entry, {status}}};
      const pk::Kernel copy = device().kernel(kCopy);
      EXPECT_EQ(floats(copy(kData)), kData);
      EXPECT_EQ(copy.backend(), "cpu");
      EXPECT_EQ(described(copy.fallbacks()), Names{"vulkan: injected into " + entry});
    }
  }
}

TEST_F(Fallback, ADeclineIsRememberedForItsVariantAlone) {
  gpu().faults["compile"] = {POLYKERN_UNSUPPORTED, 1};
  const pk::Kernel copy = device().kernel(kCopy);
  copy(kData);
  copy(Floats{1});
  EXPECT_EQ(copy.backend(), "vulkan");
  EXPECT_TRUE(copy.fallbacks().empty());
  copy(kData);
  EXPECT_EQ(described(copy.fallbacks()), Names{"vulkan: injected into compile"});
  EXPECT_EQ(gpu().calls["compile"], 2);
}

TEST_F(Fallback, ABackendThatRanOutOfMemoryIsTriedAgainByTheNextCall) {
  gpu().faults["compile"] = {POLYKERN_OUT_OF_MEMORY, 1};
  const pk::Kernel copy = device().kernel(kCopy);
  copy(kData);
  EXPECT_EQ(copy.backend(), "cpu");
  copy(kData);
  EXPECT_EQ(copy.backend(), "vulkan");
}

TEST_F(Fallback, ALostDeviceIsLeftAloneUntilANewDeviceOpensItAgain) {
  const pk::Device machine = device();
  const pk::Tensor input = machine.tensor(kData);
  const pk::Kernel copy = machine.kernel(kCopy);
  copy(input);
  gpu().faults["launch"] = {POLYKERN_DEVICE_LOST, 1};
  gpu().faults["download"] = {POLYKERN_DEVICE_LOST};
  EXPECT_EQ(floats(copy(input)), kData);
  EXPECT_EQ(floats(machine.kernel(kCopy)(input)), kData);
  EXPECT_EQ(gpu().calls["launch"], 2);
  EXPECT_EQ(device().info().selected, "vulkan");
}

TEST_F(Fallback, NothingOutsideTheListIsUsedAndTheErrorHasEveryReason) {
  gpu().faults["compile"] = {POLYKERN_UNSUPPORTED};
  cpu().memory_limit = 0;
  const pk::Kernel copy = device("vulkan,cpu").kernel(kCopy);
  EXPECT_ERROR(DeclinedError, "vulkan: injected into compile\n  cpu: memory is full", copy(kData));
  EXPECT_EQ(copy.backend(), "");
  try {
    copy(kData);
  } catch (const pk::DeclinedError& error) {
    EXPECT_EQ(described(error.reasons()), (Names{"vulkan: injected into compile", "cpu: memory is full"}));
  }
}

TEST_F(Fallback, AMistakeThatABackendFindsHasNone) {
  gpu().must_wait = true;
  for (const std::string entry : {"compile", "launch", "wait"}) {
    gpu().faults = {{entry, {POLYKERN_INVALID}}};
    EXPECT_ERROR(InvalidError, "injected into " + entry, device().kernel(kCopy)(kData));
  }
  EXPECT_TRUE(cpu().calls.empty());
}

TEST_F(Fallback, ACallThatMayFailIsWaitedForOnceSoThatItCanStillFallBack) {
  gpu().must_wait = true;
  gpu().faults["wait"] = {POLYKERN_UNSUPPORTED, 1};
  const pk::Device machine = device();
  const pk::Kernel copy = machine.kernel(kCopy);
  EXPECT_EQ(floats(copy(kData)), kData);
  EXPECT_EQ(described(copy.fallbacks()), Names{"vulkan: injected into wait"});
  EXPECT_EQ(floats(copy(kData)), kData);
  EXPECT_EQ(copy.backend(), "vulkan");
  machine.wait();
  EXPECT_EQ(gpu().calls["wait"], 2);
}

TEST_F(LateFailure, MarksTheResultAndAllThatIsComputedFromIt) {
  gpu().failed_ticket = 2;
  const pk::Kernel copy = device().kernel(kCopy);
  const pk::Tensor before = copy(kData);
  const pk::Tensor failed = copy(before);
  const pk::Tensor derived = copy(failed);
  gpu().must_wait = true;
  const pk::Tensor waited = copy(derived);

  for (const pk::Tensor& tensor : {waited, derived, failed}) EXPECT_ERROR(Error, "the launch crashed", floats(tensor));
  EXPECT_ERROR(Error, "the launch crashed", copy(derived));
  EXPECT_EQ(floats(copy(before)), kData);
  EXPECT_EQ(copy.backend(), "cpu");
  EXPECT_THAT(copy.fallbacks().at(0).reason, testing::HasSubstr("the launch crashed"));
}

TEST_F(LateFailure, IsReportedOnceByWaitingForTheDevice) {
  gpu().failed_ticket = 1;
  const pk::Device machine = device();
  machine.kernel(kCopy)(kData);
  EXPECT_ERROR(Error, "the launch crashed", machine.wait());
  EXPECT_NO_THROW(machine.wait());
}

TEST_F(LateFailure, ATensorWhoseOnlyCopyIsLostSaysSoAndCanBeWrittenAgain) {
  const pk::Kernel copy = device().kernel(kCopy);
  const pk::Tensor result = copy(kData);
  gpu().faults["download"] = {POLYKERN_DEVICE_LOST};
  EXPECT_ERROR(Error, "a tensor on vulkan cannot be read: injected into download", floats(result));
  result.write(Floats{7, 8, 9});
  EXPECT_EQ(floats(copy(result)), (Floats{7, 8, 9}));
}

TEST_F(LateFailure, IsFoundByACallerThatNeverWaitsBecauseItIsHeldBack) {
  gpu().failed_ticket = 1;
  const pk::Device machine = device();
  const pk::Tensor input = machine.tensor(kData);
  const pk::Kernel copy = machine.kernel(kCopy);
  for (int call = 0; call < 10000; ++call) copy(input);
  EXPECT_EQ(copy.backend(), "cpu");
}

}  // namespace
