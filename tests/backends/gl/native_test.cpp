// The user's own GLSL, on both paths.
#include "tests/backends/gl/gl_device.hpp"

namespace polykern::test {
namespace {

ir::Kernel calling(const std::string& body) {
  ir::Builder b(outline_for({.inputs = {Array::mixed(ir::Element::f32, {1})}}, {{ir::Element::f32}}));
  b.outline().native_source = "float native_0(float x) { " + body + " }";
  b.emit(0, 0, b.native(0, {b.read(0, {b.i32(0)})}));
  return std::move(b).finish();
}

TEST(GlNative, ALoopInItIsRightOrReported) {
  const ir::Kernel kernel =
      calling("int s = 0; for (int i = 0; i < int(x); ++i) s = (s * 5 + 1) & 0xFFFFF; return float(s);");
  for (const Options& path : {kCompute, kFragment}) {
    const GlDevice device(path);
    const auto after = [&](double iterations) {
      return device.run(kernel, {.inputs = {Array::of(ir::Element::f32, {iterations})}})[0].at(0);
    };
    EXPECT_EQ(after(3), 31);
    if (device.capability("loop_budget") != "none") {
      EXPECT_THAT([&] { return after(100000); }, declined(describe(ir::Failure::loop_cut_short)));
    }
    EXPECT_THAT([&] { return device.compile(calling("return oops;")); }, declined("oops"));
  }
}

}  // namespace
}  // namespace polykern::test
