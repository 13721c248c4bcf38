// What the backend does at a device's limits, which options bring within a test's reach.
#include <numeric>

#include "ir/term.hpp"
#include "tests/backends/gpu/runtime/small_device.hpp"
#include "tests/backends/vulkan/vulkan_device.hpp"

namespace polykern::test {

std::vector<Subject> subjects() { return {{"vulkan", VULKAN_PLUGIN, {}, false}}; }

namespace {

using ir::Element;
using ir::Term;
using ir::Type;

/// Each cell gives its own place in the output.
ir::Kernel numbering(const ir::Kernel& outline) {
  ir::Builder b(outline);
  const auto term = [&](ir::Value value) { return Term{.builder = &b, .value = value}; };
  b.emit(0, 0, ((term(b.cell(2)) * term(b.grid(1)) + term(b.cell(1))) * term(b.grid(0)) + term(b.cell(0))).value);
  return std::move(b).finish();
}

std::vector<double> places_in(ir::Coordinates grid) {
  std::vector<double> places(static_cast<std::size_t>(grid[0] * grid[1] * grid[2]));
  std::iota(places.begin(), places.end(), 0);
  return places;
}

TEST(VulkanLimits, AGridBeyondTheGroupCountTakesSeveralDispatches) {
  const VulkanDevice device(
      Options{{"groups_per_axis", "3"}, {"group_size", "8"}, {"push_constant_bytes", "12"}, {"narrow_storage", "0"}});
  for (const ir::Coordinates grid : {ir::Coordinates{1001, 1, 1}, {1, 77, 1}, {1, 1, 50}, {53, 7, 8}, {48, 6, 3}}) {
    const Call call{.grid = grid};
    const ir::Kernel outline = outline_for(call, {{Element::u16}});
    EXPECT_EQ(device.run(numbering(outline), call)[0].values(), places_in(grid));
    EXPECT_EQ(device.run(numbering(with_any_shape(outline)), call)[0].values(), places_in(grid));
  }
}

TEST(VulkanLimits, TheDevicesOwnGroupCountIsNoLimitEither) {
  const Call call{.grid = {1, 70001, 1}};
  const ir::Kernel kernel = numbering(outline_for(call, {{Element::i32}}));
  EXPECT_EQ(VulkanDevice(Options{{"group_size", "1"}}).run(kernel, call)[0].values(), places_in(call.grid));
}

TEST(VulkanLimits, ScalarsBeyondThePushConstantsArriveToo) {
  // The first takes one word, so that a double straddles the end of the push constants.
  Call call{.scalars = {7}};
  ir::Builder b(outline_for(call, {{Element::f64, {101}}}));
  b.outline().scalars = {{Type::i32, {0, 9}}};
  b.emit(0, 0, b.convert(Type::f64, b.scalar(0)));
  std::vector<double> expected{7};
  for (std::uint32_t index = 1; index <= 100; ++index) {
    call.scalars.push_back(ir::Constant::of(Type::f64, expected.emplace_back(index / 7.0)).bits);
    b.outline().scalars.push_back({Type::f64});
    b.emit(0, index, b.scalar(index));
  }
  EXPECT_EQ(VulkanDevice().run(std::move(b).finish(), call)[0].values(), expected);
}

TEST(VulkanLimits, DeclinesWhatTheDeviceLacksAndSaysWhat) {
  const VulkanDevice device(
      Options{{"i64", "0"}, {"f64", "0"}, {"bindings", "3"}, {"local_bytes", "64"}, {"buffer_bytes", "1000"}});
  expect_declines_beyond_limits(device, "4 storage buffers");
  EXPECT_THAT([&] { return device.allocate(Element::f64, UINT64_MAX / 4); }, declined("1000 bytes"));
}

TEST(VulkanOptions, OnlyLowerALimit) {
  EXPECT_EQ(VulkanDevice(Options{{"bindings", "3"}}).capability("bindings"), "3");
  EXPECT_EQ(VulkanDevice(Options{{"bindings", "99999999"}}).capability("bindings"),
            VulkanDevice().capability("bindings"));
}

TEST(VulkanOptions, BoundTheTensorsOfAFusedLaunch) {
  EXPECT_EQ(VulkanDevice(Options{{"bindings", "6"}}).capability("launch_tensors"), "5");
  EXPECT_EQ(VulkanDevice(Options{{"bindings", "6"}, {"quirks", "silent_resets"}}).capability("launch_tensors"), "4");
}

TEST(VulkanOptions, AreRefusedIfUnknownOrMalformed) {
  EXPECT_THAT([] { VulkanDevice(Options{{"speed", "11"}}); }, fails_with(POLYKERN_INVALID, "no option 'speed'"));
  for (const char* value : {"", "many", "4x", "-4", "1"}) {
    EXPECT_THAT([&] { VulkanDevice(Options{{"bindings", value}}); }, fails_with(POLYKERN_INVALID, "from 2 up"));
  }
  EXPECT_THAT([] { PluginDevice(VULKAN_PLUGIN, {}, 99); }, fails_with(POLYKERN_INVALID, "no device 99"));
}

}  // namespace
}  // namespace polykern::test
