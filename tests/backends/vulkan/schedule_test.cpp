// Scheduled kernels on a real driver, and the options that choose their schedule.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "tests/backends/gpu/schedule/samples.hpp"
#include "tests/backends/vulkan/vulkan_device.hpp"

namespace polykern::test {
namespace {

using testing::HasSubstr;

const Sample kSums{.source = "let s = 0; for (let k = 0; k < 2000; k++) s += a[x][k]; return s;",
                   .grid = {50, 1, 1},
                   .shapes = {{50, 2000}}};

struct Compiled {
  std::string code;
  std::string summary;
};

/// Checks two calls on the way.
Compiled sums_under(const Options& options) {
  const VulkanDevice device(options);
  const Trial trial = trial_of(kSums);
  const PluginDevice::Program program = device.compile(trial.kernel);
  for (int call = 0; call < 2; ++call) EXPECT_TRUE(agrees_on(device, program, trial.kernel, trial.call));
  return {device.table().generated_code(device.handle(), program.get()),
          device.table().summary(device.handle(), program.get())};
}

std::string code_under(const Options& options) { return sums_under(options).code; }

TEST(VulkanSchedules, ThatSuitASampleKeepItsMeaning) { expect_suitable_schedules_to_agree(VULKAN_PLUGIN); }

TEST(VulkanSchedules, MayRunBackwardInAChain) {
  constexpr std::int32_t kCells = (1 << 20) + 3;
  const VulkanDevice device(Options{{"groups_per_axis", "300"}});
  const PluginDevice::Program program = device.compile(kernel_of({.source = "return a[x] + x;",
                                                                  .grid = {kCells, 1, 1},
                                                                  .shapes = {{kCells}},
                                                                  .input = ir::Element::i32,
                                                                  .result = ir::Element::i32}));
  std::vector<std::int32_t> expected(kCells);
  PluginDevice::Buffer sums = device.filled(expected);
  for (int call = 0; call < 3; ++call) {
    PluginDevice::Buffer next = device.allocate(ir::Element::i32, kCells);
    device.start(program, sums, next, kCells);
    sums = next;
  }
  for (std::int32_t x = 0; std::int32_t& sum : expected) sum = 3 * x++;
  EXPECT_TRUE(device.read(sums, kCells) == expected);
}

TEST(VulkanSchedules, FollowTheOptions) {
  EXPECT_THAT(code_under({}), HasSubstr("subgroupShuffleXor"));
  for (const Options& off : {Options{{"subgroups", "0"}}, Options{{"quirks", "wrong_subgroups"}}})
    EXPECT_THAT(code_under(off), testing::AllOf(HasSubstr("barrier()"), testing::Not(HasSubstr("subgroup"))));
  EXPECT_THAT(code_under({{"optimize", "off"}}), testing::Not(HasSubstr("barrier()")));
  EXPECT_THAT(code_under({{"shared_bytes", "0"}}), testing::Not(HasSubstr("barrier()")));
  EXPECT_THAT(code_under({{"schedule", "threads:2 lanes:4 parts:4"}, {"groups_per_axis", "3"}}),
              HasSubstr("local_size_x = 8)"));
  EXPECT_THAT([] { VulkanDevice(Options{{"schedule", "block:3"}}); }, fails_with(POLYKERN_INVALID, "'block:3'"));
  EXPECT_THAT([] { VulkanDevice(Options{{"tune", "maybe"}}); }, fails_with(POLYKERN_INVALID, "on or off"));
}

TEST(VulkanSchedules, AreKeptOnDiskWithTheirCode) {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("polykern-vulkan-" + std::to_string(getpid()));
  setenv("POLYKERN_CACHE_DIR", folder.c_str(), 1);
  const Options split{{"schedule", "threads:2 lanes:4 parts:4"}};
  const Compiled fresh = sums_under(split);
  const Compiled loaded = sums_under(split);
  EXPECT_EQ(loaded.code, fresh.code);
  EXPECT_EQ(loaded.summary, fresh.summary + "; from the disk cache");

  EXPECT_THAT(sums_under({{"tune", "on"}}).summary, HasSubstr("are timed in the first call"));
  EXPECT_THAT(sums_under({{"tune", "on"}}).summary, HasSubstr("tuned earlier"));
  setenv("POLYKERN_CACHE_DIR", "", 1);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace polykern::test
