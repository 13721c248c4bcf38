#include "every_backend.hpp"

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
  const pk::Kernel lehmer = pk::Device({.backend = std::string(GetParam()).append(",reference")})
                                .kernel("s => (s[0] * 16807) % 2147483647", {.output = {.x = 1}, .return_type = "i32"});
  EXPECT_EQ(ints(lehmer(Ints{282475249})), Ints{1622650073});
  const bool lacks_64_bits = std::string_view(GetParam()).starts_with("gl");
  EXPECT_EQ(lehmer.backend(), lacks_64_bits ? "reference" : GetParam());
  EXPECT_EQ(lehmer.fallbacks().empty(), !lacks_64_bits);
}
