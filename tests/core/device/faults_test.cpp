// A bug in a backend costs the user no answer, but never passes for a decline.
#include <polykern/operations.hpp>

#include <tuple>

#include "tests/core/mock_machine.hpp"

namespace {

const Floats kNumbers{1, 2, 3};
const pk::Settings kNative{.native_functions = {{"f", "float f(float v) { return v; }", "v => v"}}};
constexpr auto kCallsNative = "a => f(a[this.thread.x])";

class Faults : public MockMachine {
 protected:
  /// How often `work` calls an entry of the GPU's that always gives this status, before it gives up.
  int attempts(const std::string& entry, polykern_status status, const std::function<void()>& work) {
    gpu().faults = {{entry, {status}}};
    gpu().calls.clear();
    const std::string start = status == POLYKERN_FAULT ? pk::Fallback::kFault : "";
    EXPECT_ERROR(DeclinedError, ": " + start + "injected into " + entry, work());
    return gpu().calls[entry];
  }

  void expect_only_a_decline_is_retried(const std::string& entry, const std::function<void()>& work) {
    EXPECT_GT(attempts(entry, POLYKERN_UNSUPPORTED, work), 1);
    EXPECT_EQ(attempts(entry, POLYKERN_FAULT, work), 1);
  }
};

TEST_F(Faults, TheNextBackendTakesTheCallAndTheReasonSaysThatItWasOne) {
  gpu().must_wait = true;
  for (const std::string entry : {"list_devices", "open", "compile", "allocate", "upload", "launch", "wait"}) {
    for (const polykern_status status : {POLYKERN_FAULT, static_cast<polykern_status>(POLYKERN_FAULT + 1)}) {
      gpu().faults = {{entry, {status}}};
      const pk::Kernel copy = device().kernel(kCopy);
      EXPECT_EQ(floats(copy(kNumbers)), kNumbers);
      EXPECT_EQ(described(copy.fallbacks()), Names{"vulkan: internal error: injected into " + entry});
      EXPECT_TRUE(copy.fallbacks().at(0).is_fault());
    }
  }
}

TEST_F(Faults, InfoShowsOne) {
  for (const std::string entry : {"list_devices", "open", "capabilities"}) {
    gpu().faults = {{entry, {POLYKERN_FAULT}}};
    EXPECT_EQ(info_on("vulkan").reason, "internal error: injected into " + entry);
  }
}

TEST_F(Faults, OneThatShowsAfterTheCallIsStillOne) {
  gpu().faults["wait"] = {POLYKERN_FAULT};
  const pk::Kernel copy = device().kernel(kCopy);
  EXPECT_ERROR(Error, pk::Fallback::kFault, floats(copy(kNumbers)));
  EXPECT_EQ(floats(copy(kNumbers)), kNumbers);
  EXPECT_EQ(described(copy.fallbacks()),
            Names{"vulkan: internal error: a call failed after it had returned: injected into wait"});
}

TEST_F(Faults, ASecondCallDoesNotCompileAgain) {
  gpu().faults["compile"] = {POLYKERN_FAULT, 1};
  const pk::Kernel copy = device().kernel(kCopy);
  copy(kNumbers);
  copy(kNumbers);
  EXPECT_TRUE(copy.fallbacks().at(0).is_fault());
  EXPECT_EQ(gpu().calls["compile"], 1);
}

TEST_F(Faults, AKernelIsNotOfferedInAnotherForm) {
  const std::vector<std::int64_t> longs{1};
  const auto wide = [&] { return device("vulkan").kernel(kCopy, {.return_type = "i64"}); };
  const auto native = [&] { return device("vulkan").kernel(kCallsNative, kNative); };
  expect_only_a_decline_is_retried("compile", [&] { wide()(longs); });
  expect_only_a_decline_is_retried("compile", [&] { native()(kNumbers); });
  expect_only_a_decline_is_retried("export_code", [&] { std::ignore = wide().export_code("glsl", {longs}); });
  expect_only_a_decline_is_retried("export_code", [&] { std::ignore = native().export_code("glsl", {kNumbers}); });
}

TEST_F(Faults, NorIsAPipelineOrAnOperation) {
  gpu().runs_groups = true;
  const auto zeros = [&](std::int64_t rows, std::int64_t columns) {
    return device("vulkan").tensor(Floats(static_cast<std::size_t>(rows * columns)), {rows, columns});
  };
  expect_only_a_decline_is_retried("compile", [&] { std::ignore = pk::scan(zeros(1, 128)); });
  expect_only_a_decline_is_retried("compile", [&] { std::ignore = pk::gemm(1, zeros(1, 5000), zeros(5000, 1)); });
  expect_only_a_decline_is_retried("compile", [&] {
    const pk::Kernel copy = device("vulkan").kernel(kCopy);
    pk::Pipeline([&](const pk::Tensor& x) { return copy(copy(x)); })(kNumbers);
  });
}

TEST_F(Faults, ADeviceThatKeepsAnOperationsPipelineIsStillClosed) {
  std::ignore = pk::softmax(device("vulkan").tensor(kNumbers));
  EXPECT_GT(gpu().calls["launch"], 0);
  EXPECT_EQ(gpu().live, 0);
}

TEST_F(Faults, AnOperationRunsOnADeviceThatDoesNotGiveItsCapabilities) {
  gpu().faults["capabilities"] = {POLYKERN_FAULT};
  EXPECT_NO_THROW(std::ignore = pk::scan(device().tensor(kNumbers)));
}

}  // namespace
