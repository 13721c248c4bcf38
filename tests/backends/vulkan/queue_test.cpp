// Calls take effect in order although none waits, and memory is shared out and taken back safely.
#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "ir/builder.hpp"
#include "tests/backends/vulkan/vulkan_device.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using Row = std::vector<std::int32_t>;

Row counting(std::int32_t first, std::size_t count) {
  Row row(count);
  std::iota(row.begin(), row.end(), first);
  return row;
}

ir::Kernel add_one() {
  ir::Builder b(with_any_shape(outline_for({.inputs = {Array::mixed(Element::i32, {1})}}, {{Element::i32}})));
  b.emit(0, 0, b.apply(ir::Op::add, {b.read(0, {b.cell(0)}), b.i32(1)}));
  return std::move(b).finish();
}

/// Each step gets a new buffer and frees its input at once.
Row chain(const VulkanDevice& device, const PluginDevice::Program& program, const Row& start, int steps) {
  PluginDevice::Buffer current = device.filled(start);
  for (int step = 0; step < steps; ++step) {
    const PluginDevice::Buffer next = device.allocate(Element::i32, start.size());
    device.start(program, current, next, static_cast<std::int32_t>(start.size()));
    current = next;
  }
  return device.read(current, start.size());
}

TEST(VulkanQueue, ALongChainRunsInLittleMemory) {
  const VulkanDevice device(Options{{"memory_bytes", "1048576"}});
  EXPECT_EQ(chain(device, device.compile(add_one()), counting(0, 5000), 1000), counting(1000, 5000));
}

TEST(VulkanQueue, AnInputMayBeOverwrittenAndAProgramReleasedRightAfterALaunch) {
  const VulkanDevice device;
  const PluginDevice::Buffer input = device.allocate(Element::i32, 50000);
  std::vector<PluginDevice::Buffer> outputs;
  PluginDevice::Program program = device.compile(add_one());
  for (std::int32_t round = 0; round < 20; ++round) {
    device.write(input, counting(round, 50000));
    device.start(program, input, outputs.emplace_back(device.allocate(Element::i32, 50000)), 50000);
  }
  program.reset();
  std::int32_t first = 0;
  for (const PluginDevice::Buffer& output : outputs) EXPECT_EQ(device.read(output, 50000), counting(++first, 50000));
}

TEST(VulkanQueue, ThreadsShareADeviceAndAProgram) {
  const VulkanDevice device(Options{{"staging_bytes", "1000"}});
  const PluginDevice::Program shared = device.compile(add_one());
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (std::int32_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, first = 1000 * thread] {
      const PluginDevice::Program own = device.compile(add_one());
      for (int steps = 1; steps < 30; ++steps) {
        EXPECT_EQ(chain(device, steps % 2 == 0 ? own : shared, counting(first, 777), steps),
                  counting(first + steps, 777));
      }
    });
  }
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
  for (std::int32_t turn = 0; turn < 8000; ++turn) {
    auto& [buffer, row] = live[turn < 5000 ? static_cast<std::size_t>(turn) : generator() % live.size()];
    row = counting(turn * 1000, generator() % 200);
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
