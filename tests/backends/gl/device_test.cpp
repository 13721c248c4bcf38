// What the backend declines, its options, and its life beside other users of GL.
#include <filesystem>

#include "backends/egl/display.hpp"
#include "tests/backends/gl/gl_device.hpp"
#include "tests/backends/gpu/schedule/samples.hpp"

namespace polykern::test {

std::vector<Subject> subjects() {
  return {{.name = "compute", .plugin = GL_PLUGIN, .options = kCompute, .wide_types = false},
          {.name = "weakest_fragment", .plugin = GL_PLUGIN, .options = kWeakestEs30, .wide_types = false}};
}

namespace {

using ir::Element;
using ir::Term;
using ir::Type;

ir::Kernel with_three_inputs(const std::function<Term(Term, Term, Term)>& formula) {
  const Array row = Array::mixed(Element::i32, {4});
  ir::Builder b(outline_for({.grid = {4, 1, 1}, .inputs = {row, row, row}}, {{Element::i32}}));
  const auto read = [&](std::uint32_t input) { return Term{.builder = &b, .value = b.read(input, {b.cell(0)})}; };
  b.emit(0, 0, formula(read(0), read(1), read(2)).to(Type::i32).value);
  return std::move(b).finish();
}

TEST(Gl, DeclinesWhatTheDeviceLacksAndSaysWhat) {
  const Options small{{"bindings", "3"}, {"texture_units", "2"}, {"local_bytes", "64"}, {"buffer_bytes", "1000"}};
  for (const auto& [path, too_many] : {std::pair{kCompute, "4 storage buffers"}, {kFragment, "3 texture units"}}) {
    const GlDevice device(path + small);
    const auto compiling = [&](const std::function<Term(Term, Term, Term)>& formula) {
      return [&device, kernel = with_three_inputs(formula)] { return device.compile(kernel); };
    };
    EXPECT_THAT(compiling([](Term a, Term b, Term) { return a.to(Type::i64) * b.to(Type::i64) >> 32; }),
                declined("i64"));
    ir::Builder widening({.outputs = {{Element::i64}}});
    widening.outline().grid[0] = ir::Bounds::exactly(3);
    widening.emit(0, 0, widening.convert(Type::i64, widening.cell(0)));
    const ir::Kernel only_widens = std::move(widening).finish();
    EXPECT_THAT([&] { return device.compile(only_widens); }, declined("i64"));
    EXPECT_THAT(compiling([](Term a, Term, Term) { return a.to(Type::f64) * 0.1; }), declined("f64"));
    EXPECT_THAT(compiling([](Term a, Term b, Term c) { return a + b + c; }), declined(too_many));
    EXPECT_NO_THROW(compiling([](Term a, Term, Term c) { return a + c; })());
    EXPECT_THAT(compiling([](Term a, Term b, Term) {
                  const std::uint32_t array = a.builder->add_slot({Type::i32, 17});
                  a.builder->store(array, a.value, b.value);
                  return a.with(a.builder->load(array, b.value));
                }),
                declined("68 bytes of local arrays"));
    EXPECT_NO_THROW(std::ignore = device.allocate(Element::f32, 250));
    EXPECT_THAT([&] { return device.allocate(Element::f32, 251); }, declined("1000 bytes"));
    EXPECT_THAT([&] { return device.allocate(Element::u32, UINT64_MAX / 2); }, declined("1000 bytes"));
  }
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

TEST(Gl, ATensorOrAGridBeyondOneTransferOrDispatchTakesSeveral) {
  const GlDevice device(Options{{"groups_per_axis", "100"}});
  EXPECT_EQ(device.chain(device.compile(add_one()), counting(0, 1050001), 1), counting(1, 1050001));
}

TEST(Gl, SchedulesThatSuitASampleKeepItsMeaning) { expect_suitable_schedules_to_agree(GL_PLUGIN, false); }

TEST(Gl, DevicesTakeTurnsBesideTheHostProgramsContext) {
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
    for (int round = 0; round < 3; ++round) row = second.chain(on_second, first.chain(on_first, row, 2), 2);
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
