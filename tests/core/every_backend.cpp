#include "tests/core/every_backend.hpp"

#include <map>

const pk::Device& EveryBackend::device() {
  static std::map<std::string, pk::Device> devices;
  return devices.try_emplace(GetParam(), pk::DeviceOptions{.backend = GetParam()}).first->second;
}

INSTANTIATE_TEST_SUITE_P(, EveryBackend, testing::Values(BACKENDS), [](const auto& test) { return test.param; });

TEST_P(EveryBackend, TakesOverATensorFromEachOther) {
  constexpr auto kAdd = "a => a[this.thread.x] + this.thread.x";
  const pk::Kernel here = device().kernel(kAdd);
  for (const char* other : {BACKENDS}) {
    const pk::Kernel there = pk::Device({.backend = other}).kernel(kAdd);
    EXPECT_EQ(floats(here(there(here(Floats{0.5F, 0.5F, 0.5F})))), (Floats{0.5F, 3.5F, 6.5F})) << other;
    EXPECT_EQ(there.backend(), other);
  }
}

TEST_P(EveryBackend, LeavesWhatItDeclinesToTheNext) {
  const pk::Kernel third = pk::Device({.backend = std::string(GetParam()).append(",reference")})
                               .kernel("s => s[0] / 3", {.output = {.x = 1}, .precision = pk::Precision::double_});
  EXPECT_EQ(third(Ints{1}).item<double>(), 1.0 / 3);
  const bool lacks_doubles = std::string_view(GetParam()).starts_with("gl");
  EXPECT_EQ(third.backend(), lacks_doubles ? "reference" : GetParam());
  EXPECT_EQ(third.fallbacks().empty(), !lacks_doubles);
  expect_no_fault(third.fallbacks());
}
