// Tensors and arguments of 64-bit integers.
#include <cstdint>

#include "tests/core/every_backend.hpp"

namespace {

TEST_P(EveryBackend, KeepsEveryBitOfATensorOf64Bits) {
  const Longs numbers{INT64_MIN, -1, (std::int64_t{1} << 53) + 1, INT64_MAX};
  const pk::Tensor turned = pk::transpose(device().tensor(numbers, {2, 2}));
  EXPECT_EQ(turned.to_vector<std::int64_t>(), (Longs{numbers[0], numbers[2], numbers[1], numbers[3]}));
}

TEST_P(EveryBackend, MultipliesAndDividesBeyond32Bits) {
  const pk::Kernel lehmer = device().kernel("(s, m) => (s[0] * 16807) % m", {.output = {.x = 1}, .return_type = "i32"});
  EXPECT_EQ(ints(lehmer(Ints{282475249}, 2147483647)), Ints{1622650073});
}

TEST(Wide, CountersCarryIntoTheHighWordWithOrWithout64Bits) {
  const std::vector<pk::DeviceOptions> all{{.backend = "reference"},
                                           {.backend = "cpu"},
                                           {.backend = "gl"},
                                           {.backend = "vulkan"},
                                           {.backend = "vulkan", .backend_options = {{"vulkan", {{"i64", "0"}}}}}};
  for (const pk::DeviceOptions& options : all) {
    SCOPED_TRACE(options.backend);
    const pk::Device device(options);
    const pk::Tensor totals = device.tensor(Longs{0, -1});
    const pk::Settings settings{.output = {.x = 1000}, .writable = {"totals"}};
    device.kernel("(totals, n) => { Atomics.add(totals, this.thread.x % 2, n); }", settings)(totals, 3'000'000'001);
    EXPECT_EQ(totals.to_vector<std::int64_t>(), (Longs{1'500'000'000'500, 1'500'000'000'499}));
    device.kernel("totals => { totals[this.thread.x] = totals[this.thread.x] >> 0; }", settings)(totals);
    EXPECT_EQ(ints(totals), (Ints{1'056'414'196, 1'056'414'195}));
  }
}

TEST(Wide, WhatMightShowHalfAnElementIsDeclined) {
  const auto raise = [](const char* backend) {
    const pk::Device device({.backend = backend});
    const pk::Tensor most = device.tensor(std::vector<std::uint64_t>{1, UINT64_MAX});
    device.kernel("a => { Atomics.max(a, this.thread.x % 2, this.thread.x * 4294967296); }",
                  {.output = {.x = 9}, .writable = {"a"}})(most);
    return most.to_vector<std::uint64_t>();
  };
  for (const char* backend : {"reference", "cpu", "vulkan"})
    EXPECT_THAT(raise(backend), testing::ElementsAre(std::uint64_t{8} << 32U, UINT64_MAX)) << backend;
  EXPECT_ERROR(DeclinedError, "64", raise("gl"));
}

TEST(Wide, IntegersTakeTheTypeThatALambdaDeclaresIfItHoldsThem) {
  const pk::Kernel twice = reference().kernel([](pk::Thread at, pk::In<std::int32_t, 1> a) { return a[at.x] * 2; });
  EXPECT_EQ(ints(twice(std::vector<std::size_t>{1, 2})), (Ints{2, 4}));
  EXPECT_EQ(ints(twice(reference().tensor(Longs{-1, 2}))), (Ints{-2, 4}));
  const pk::Pipeline both([&](const pk::Tensor& a) { return twice(twice(a)); });
  EXPECT_EQ(ints(both(Longs{-1, 2})), (Ints{-4, 8}));
  EXPECT_ERROR(InvalidError, "element 1 is 3000000000, which i32 cannot hold", twice(Longs{0, 3'000'000'000}));
}

}  // namespace
