// What the backend declines, its options, and its life beside other users of GL.
#include <filesystem>
#include <ranges>

#include "backends/egl/display.hpp"
#include "tests/backends/gl/gl_device.hpp"
#include "tests/backends/gpu/schedule/samples.hpp"

namespace polykern::test {

std::vector<Subject> subjects() {
  return {{.name = "compute", .plugin = GL_PLUGIN, .options = kCompute, .wide_types = false},
          {.name = "weakest_fragment", .plugin = GL_PLUGIN, .options = kWeakestEs30, .wide_types = false}};
}

namespace {

TEST(Gl, DeclinesWhatTheDeviceLacksAndSaysWhat) {
  const Options small{{"bindings", "3"}, {"texture_units", "2"}, {"local_bytes", "64"}, {"buffer_bytes", "1000"}};
  expect_declines_beyond_limits(GlDevice(kCompute + small), "4 storage buffers");
  expect_declines_beyond_limits(GlDevice(kFragment + small), "3 texture units");
}

TEST(Gl, TheVersionOrAnOptionChoosesThePath) {
  EXPECT_EQ(GlDevice(kWeakestEs31).capability("compute"), "1");
  EXPECT_EQ(GlDevice(kWeakestEs30).capability("compute"), "0");
  EXPECT_EQ(GlDevice(kFragment).capability("compute"), "0");
  EXPECT_THAT([] { GlDevice(Options{{"speed", "11"}}); }, fails_with(POLYKERN_INVALID, "no option 'speed'"));
  EXPECT_THAT([] { GlDevice(Options{{"version", "20"}}); }, fails_with(POLYKERN_INVALID, "from 30 up"));
}

TEST(Gl, WithoutFloatRenderTargetsOnlyComputeShadersAreUsable) {
  EXPECT_THAT([] { GlDevice(Options{{"version", "30"}, {"extensions", "none"}}); }, declined("float render targets"));
  const GlDevice device(kWeakestEs31);
  EXPECT_EQ(device.chain(device.compile(add_one()), counting(0, 999), 3), counting(3, 999));
}

TEST(Gl, ATensorBeyondTheStagingBuffersGoesInChunks) {
  const GlDevice device(kCompute);
  const Row large = counting(0, 9'000'001);
  const PluginDevice::Buffer first = device.filled(large);
  const PluginDevice::Buffer second = device.filled(counting(7, 300'001));
  EXPECT_TRUE(device.read(first, large.size()) == large);
  EXPECT_TRUE(device.read(second, 300'001) == counting(7, 300'001));
}

TEST(Gl, AGridBeyondOneDispatchTakesSeveral) {
  const GlDevice device(Options{{"groups_per_axis", "100"}});
  EXPECT_EQ(device.chain(device.compile(add_one()), counting(0, 1050001), 1), counting(1, 1050001));
}

TEST(Gl, SchedulesThatSuitASampleKeepItsMeaning) { expect_suitable_schedules_to_agree(GL_PLUGIN, false); }

TEST(Gl, SharedArraysKeepTheirMeaningAsNvidiaGetsThem) {
  for (const Sample& sample : samples() | std::views::take(3)) {
    const GlDevice device(Options{{"quirks", "slow_components"}, {"schedule", sample.schedule.c_str()}});
    const auto [kernel, call] = trial_of(sample);
    EXPECT_TRUE(agrees_on(device, device.compile(kernel), kernel, call)) << sample.name;
  }
}

TEST(Gl, DevicesAlternateBesideTheHostProgramsContext) {
  const egl::Library& egl = egl::library();
  EGLDisplay display = egl::headless_displays().at(0);
  ASSERT_TRUE(egl.initialize(display, nullptr, nullptr));
  ASSERT_TRUE(egl.bind_api(EGL_OPENGL_API));
  EGLContext host = egl.create_context(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
  ASSERT_TRUE(egl.make_current(display, EGL_NO_SURFACE, EGL_NO_SURFACE, host));
  {
    const GlDevice first(kCompute);
    const GlDevice second(kFragment);
    const PluginDevice::Program on_first = first.compile(add_one());
    const PluginDevice::Program on_second = second.compile(add_one());
    Row row = counting(0, 100);
    for (int iteration = 0; iteration < 3; ++iteration) row = second.chain(on_second, first.chain(on_first, row, 2), 2);
    EXPECT_EQ(row, counting(12, 100));
  }
  EXPECT_EQ(egl.current_context(), host);
  EXPECT_EQ(egl.bound_api(), EGL_OPENGL_API);
  EXPECT_TRUE(egl.make_current(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT));
  EXPECT_TRUE(egl.destroy_context(display, host));
}

TEST(Gl, FindingsAndProgramsComeBackFromTheDiskCache) {
  const std::filesystem::path folder = testing::TempDir() + "polykern-gl-" + std::to_string(getpid());
  setenv("POLYKERN_CACHE_DIR", folder.c_str(), 1);
  for (const Options& path : {kCompute, kFragment}) {
    const GlDevice cold(path);
    const std::string code = cold.code_of(add_one());
    const GlDevice warm(path);
    for (const char* finding : {"fused_fma", "exact_division", "hidden_from_driver", "loop_budget"}) {
      EXPECT_EQ(warm.capability(finding), cold.capability(finding));
    }
    const PluginDevice::Program program = warm.compile(add_one());
    EXPECT_THAT(warm.table().summary(warm.handle(), program.get()), testing::HasSubstr("from the disk cache"));
    EXPECT_EQ(warm.code_of(add_one()), code);
    EXPECT_EQ(warm.chain(program, counting(0, 100), 2), counting(2, 100));
  }
  setenv("POLYKERN_CACHE_DIR", "", 1);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace polykern::test
