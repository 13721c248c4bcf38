// A kernel's name is in all that the library says about it.
#include <set>
#include <sstream>

#include "tests/core/mock_machine.hpp"

namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

using KernelNames = MockMachine;

constexpr auto kArrowCopy = "a => a[this.thread.x]";
constexpr auto kScaledLambda = [](pk::Thread thread, pk::In<float, 1> a, const pk::Int& by) {
  return a[thread.x] * by;
};

std::string place_of(int line) { return "names_test.cpp:" + std::to_string(line); }

Names log_lines(const std::function<void()>& work) {
  setenv("POLYKERN_LOG", "info", 1);
  testing::internal::CaptureStderr();
  work();
  unsetenv("POLYKERN_LOG");
  std::istringstream log(testing::internal::GetCapturedStderr());
  Names lines;
  for (std::string line; std::getline(log, line);) lines.push_back(line);
  return lines;
}

TEST_F(KernelNames, ComeFromTheSettingsOrTheFunctionOrThePlace) {
  const pk::Device here = reference();
  for (const char* text : {"function blur(a) { return 1; }", "const blur = a => 1;", "(function blur() { return 1; })",
                           "blur(a) { return 1; }", "export default function blur() { return 1; }"}) {
    EXPECT_EQ(here.kernel(text).name(), "blur") << text;
    EXPECT_EQ(here.kernel(text, {.name = "mine"}).name(), "mine");
  }
  EXPECT_EQ(here.kernel(kArrowCopy).name(), place_of(__LINE__));
  EXPECT_EQ(here.kernel("(a) => (a[0])").name(), place_of(__LINE__));
  EXPECT_EQ(here.kernel(kCopy).name(), place_of(__LINE__));
  EXPECT_EQ(here.kernel(kScaledLambda).name(), place_of(__LINE__));
  EXPECT_EQ(here.kernel(kArrowCopy, {}, {"kernels/copy.js", 0}).name(), "kernels/copy.js");
}

TEST_F(KernelNames, AreSavedButNeverReachTheCode) {
  const pk::Kernel named = reference().kernel(kArrowCopy, {.name = "secret"});
  const pk::Kernel unnamed = reference().kernel(kArrowCopy);
  EXPECT_EQ(reference().load(named.save({Floats{1}})).name(), "secret");
  EXPECT_EQ(reference().load(unnamed.save({Floats{1}})).name(), unnamed.name());
  EXPECT_EQ(named.export_code("ir", {Floats{1}}), unnamed.export_code("ir", {Floats{1}}));
}

TEST_F(KernelNames, StartEveryError) {
  const pk::Device here = reference();
  EXPECT_ERROR(SourceError, "blur: line 1, column 30: ", here.kernel("function blur(a) { return a +; }"));
  EXPECT_ERROR(InvalidError, "mine: the output's size", here.kernel(kArrowCopy, {.output = {.x = 0}, .name = "mine"}));
  const pk::Kernel shift = here.kernel("function shift(a, by) { return a[this.thread.x + by]; }", {.debug = true});
  EXPECT_ERROR(InvalidError, "shift: argument 'by' is missing", shift(Floats{1}));
  EXPECT_ERROR(InvalidError, "shift: the result is f32", shift.into(here.tensor(Ints{1, 2}), Floats{1}, 0));
  EXPECT_ERROR(InvalidError, "shift: the output's size", shift.set_output({.x = 0}));
  EXPECT_ERROR(InvalidError, "shift: unknown target", shift.export_code("?", {}));
  EXPECT_ERROR(InvalidError, "shift: argument 'a' is missing", shift.save({}));
  const pk::Pipeline pipeline([&](const pk::Tensor& a) { return shift(a, 1); });
  EXPECT_ERROR(SourceError, "shift: line 1, column ", pipeline(Floats{1}));
}

TEST_F(KernelNames, LeaveAnErrorItsTypeAndItsDetails) {
  gpu().faults["compile"] = {POLYKERN_FAULT};
  try {
    device("vulkan").kernel(kCopy, {.name = "copy"})(Floats{1});
    ADD_FAILURE();
  } catch (const pk::DeclinedError& error) {
    EXPECT_THAT(error.what(), StartsWith("copy: no allowed backend"));
    EXPECT_EQ(described(error.reasons()), Names{"vulkan: internal error: injected into compile"});
  }
  struct Mine : pk::Error {
    using Error::Error;
  };
  const pk::Kernel live = reference().kernel(
      "() => time()", {.output = {.x = 1}, .live_values = {{"time", []() -> double { throw Mine("late"); }}}});
  EXPECT_THROW(live(), Mine);
}

TEST_F(KernelNames, DoNotPileUpInAnErrorThatATensorKeeps) {
  const pk::Tensor overflowed = reference().tensor(Ints{INT32_MAX}) + 1;
  const pk::Kernel first = reference().kernel(kArrowCopy, {.name = "first"});
  EXPECT_ERROR(InvalidError, "first: add: ", floats(first(overflowed)));
  EXPECT_THAT([&] { floats(overflowed); }, testing::ThrowsMessage<pk::InvalidError>(StartsWith("add: ")));
}

TEST_F(KernelNames, ALambdasArgumentIsExplained) {
  const pk::Kernel scale = reference().kernel(kScaledLambda, {.name = "scale"});
  EXPECT_ERROR(InvalidError,
               "scale: argument '#2': the kernel takes i32, which cannot hold 0.5\n"
               "hint: the kernel's parameters are #1 (f32 of shape [any]), #2 (i32)",
               scale(Floats{1}, 0.5));
  const pk::Pipeline pipeline([&](const pk::Tensor& a, const pk::Argument& by) { return scale(a, by); });
  pipeline(Floats{1}, 2.0);
  EXPECT_ERROR(InvalidError, "scale: argument '#2'", pipeline(Floats{1}, 0.5));
}

TEST_F(KernelNames, StartEveryLineOfTheLogWhichGivesEachFactOnce) {
  gpu().faults["launch"] = {POLYKERN_UNSUPPORTED};
  const pk::Kernel copy = device().kernel(kCopy, {.name = "copy"});
  const Names lines = log_lines([&] {
    for (int call = 0; call < 20; ++call) copy(Floats{1});
  });
  EXPECT_THAT(lines, Each(StartsWith("polykern: copy: ")));
  EXPECT_THAT(lines, Contains("polykern: copy: a call does not run on vulkan: injected into launch"));
  EXPECT_THAT(lines, Contains("polykern: copy: runs on cpu:0"));
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), lines.size());
}

TEST_F(KernelNames, AnOperationIsLoggedOnceUnderItsOwn) {
  const pk::Tensor m = reference().tensor(Floats{1, 2, 3, 4}, {2, 2});
  const Names lines = log_lines([&] {
    for (int call = 0; call < 20; ++call) EXPECT_EQ(pk::sum(m).item<int>(), 10);
  });
  EXPECT_THAT(lines, Each(StartsWith("polykern: sum: ")));
  EXPECT_EQ(std::ranges::count(lines, "polykern: sum: runs on reference:0"), 1);
}

TEST_F(KernelNames, APipelinesLogNamesWhatWasFused) {
  const pk::Device here = reference();
  const pk::Kernel scale = here.kernel("function scale(a) { return 2 * a[this.thread.x]; }");
  const pk::Kernel shift = here.kernel("function shift(a) { return 1 + a[this.thread.x]; }");
  const pk::Pipeline pipeline([&](const pk::Tensor& a) { return scale(shift(scale(a))); });
  const Names lines = log_lines([&] { pipeline(Floats{1, 2}); });
  EXPECT_THAT(lines, Contains("polykern: scale+shift: a pipeline runs as:"));
  EXPECT_THAT(lines, Contains(HasSubstr("fused from 3 stages: scale+shift")));
  EXPECT_THAT(lines, Contains(StartsWith("polykern: scale+shift: compiled a variant")));
}

}  // namespace
