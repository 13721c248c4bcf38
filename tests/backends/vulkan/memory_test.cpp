// Memory is shared out and taken back safely.
#include <algorithm>
#include <random>

#include "tests/backends/vulkan/vulkan_device.hpp"

namespace polykern::test {
namespace {

using ir::Element;

TEST(VulkanMemory, ALongChainRunsInLittle) {
  const VulkanDevice device(Options{{"memory_bytes", "1048576"}, {"staging_bytes", "1000"}});
  EXPECT_EQ(device.chain(device.compile(add_one()), counting(0, 5000), 1000), counting(1000, 5000));
}

TEST(VulkanMemory, TransfersOfAnySizeSurviveTheirChunks) {
  const VulkanDevice device(Options{{"staging_bytes", "1001"}});
  for (const std::size_t count : {0U, 1U, 250U, 251U, 1001U, 20000U}) {
    EXPECT_EQ(device.read(device.filled(counting(5, count)), count), counting(5, count));
  }
}

TEST(VulkanMemory, MoreBuffersThanADriverMustAllowNeverOverlap) {
  const VulkanDevice device;
  std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::vector<std::pair<PluginDevice::Buffer, Row>> live(5000);
  for (std::int32_t iteration = 0; iteration < 8000; ++iteration) {
    auto& [buffer, row] = live[iteration < 5000 ? static_cast<std::size_t>(iteration) : generator() % live.size()];
    row = counting(iteration * 1000, generator() % 200);
    buffer = device.filled(row);
  }
  for (const auto& [buffer, row] : live) ASSERT_EQ(device.read(buffer, row.size()), row);
}

TEST(VulkanMemory, RunningOutIsAnErrorThatFreeingCures) {
  const VulkanDevice device(Options{{"memory_bytes", "1048576"}});
  std::vector<PluginDevice::Buffer> small(900);
  for (PluginDevice::Buffer& buffer : small) buffer = device.filled(counting(0, 256));
  EXPECT_THAT([&] { return device.allocate(Element::u8, 1000000); }, fails_with(POLYKERN_OUT_OF_MEMORY, "1000000"));
  std::ranges::shuffle(small, std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
  small.clear();
  EXPECT_EQ(device.read(device.filled(counting(0, 250000)), 250000), counting(0, 250000));
}

}  // namespace
}  // namespace polykern::test
