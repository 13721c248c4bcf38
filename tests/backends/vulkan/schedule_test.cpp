// Scheduled kernels on a real driver, and the options that choose their schedule.
#include "tests/backends/vulkan/vulkan_device.hpp"
#include "tests/schedule/samples.hpp"

namespace polykern::test {
namespace {

using testing::HasSubstr;

const Sample kSums{.source = "let s = 0; for (let k = 0; k < 2000; k++) s += a[x][k]; return s;",
                   .grid = {50, 1, 1},
                   .shapes = {{50, 2000}}};

std::string code_under(const Options& options) {
  const VulkanDevice device(options);
  const Trial trial = trial_of(kSums);
  const PluginDevice::Program program = device.compile(trial.kernel);
  for (int call = 0; call < 2; ++call) EXPECT_TRUE(agrees_on(device, program, trial.kernel, trial.call));
  return device.table().generated_code(device.handle(), program.get());
}

TEST(VulkanSchedules, ThatSuitASampleKeepItsMeaning) { expect_suitable_schedules_to_agree(VULKAN_PLUGIN); }

TEST(VulkanSchedules, FollowTheOptions) {
  EXPECT_THAT(code_under({}), HasSubstr("barrier()"));
  EXPECT_THAT(code_under({{"tune", "on"}}), HasSubstr("barrier()"));
  EXPECT_THAT(code_under({{"optimize", "off"}}), testing::Not(HasSubstr("barrier()")));
  EXPECT_THAT(code_under({{"shared_bytes", "0"}}), testing::Not(HasSubstr("barrier()")));
  EXPECT_THAT(code_under({{"schedule", "threads:2 lanes:4 parts:4"}, {"groups_per_axis", "3"}}),
              HasSubstr("local_size_x = 8)"));
  EXPECT_THAT([] { VulkanDevice(Options{{"schedule", "block:3"}}); }, fails_with(POLYKERN_INVALID, "'block:3'"));
  EXPECT_THAT([] { VulkanDevice(Options{{"tune", "maybe"}}); }, fails_with(POLYKERN_INVALID, "on or off"));
}

}  // namespace
}  // namespace polykern::test
