// What the probe finds, what options take away, and what is then declined.
#include <bit>
#include <cmath>

#include "ir/builder.hpp"
#include "tests/backends/gles2/options.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {

// The suite's tensors need more than the least texture size. The conformance cases run with that.
std::vector<Subject> subjects() {
  return {{.name = "gles2", .plugin = GLES2_PLUGIN, .wide_types = false},
          {.name = "weakest", .plugin = GLES2_PLUGIN, .options = weakest("600"), .wide_types = false}};
}

namespace {

using ir::Element;
using ir::Op;
using ir::Type;
using ir::Value;

/// Gives the sum of its inputs' elements.
Trial summing(std::size_t inputs, Element element = Element::i32) {
  const Call call{.grid = {5, 1, 1}, .inputs = std::vector(inputs, Array::mixed(element, {5}))};
  ir::Builder b(outline_for(call, {{element}}));
  Value sum = b.read(0, {b.cell(0)});
  for (std::uint32_t input = 1; input < inputs; ++input) sum = b.apply(Op::add, {sum, b.read(input, {b.cell(0)})});
  b.emit(0, 0, sum);
  return {std::move(b).finish(), call};
}

/// Counts down from each element of its input, in a general loop or a counted one, and gives the iterations.
ir::Kernel counting_down(bool counted) {
  ir::Builder b(with_any_shape(outline_for({.inputs = {Array::mixed(Element::i32, {1})}}, {{Element::i32}})));
  const std::uint32_t iterations = b.add_slot({Type::i32});
  const Value goal = b.read(0, {b.cell(0)});
  const auto count = [&] { b.store(iterations, b.apply(Op::add, {b.load(iterations), b.i32(1)})); };
  if (counted) {
    b.for_(goal, b.i32(0), -1, [&](Value, ir::Label) { count(); });
  } else {
    b.loop([&](ir::Label loop) {
      count();
      b.if_(b.apply(Op::le, {goal, b.load(iterations)}), [&] { b.break_(loop); });
    });
  }
  b.emit(0, 0, b.load(iterations));
  return std::move(b).finish();
}

std::vector<std::int32_t> iterations_of(const RowDevice& device, const RowDevice::Program& program,
                                        const std::vector<std::int32_t>& goals) {
  const RowDevice::Buffer output = device.allocate(Element::i32, goals.size());
  device.start(program, device.filled(goals), output, static_cast<std::int32_t>(goals.size()));
  return device.read(output, goals.size());
}

TEST(Gles2, TheProbeProvesWhatAnyRecentDriverHas) {
  const RowDevice device(GLES2_PLUGIN, {});
  for (const char* name : {"highp", "special_values", "exact_rounding", "float_textures"}) {
    EXPECT_EQ(device.capability(name), "1") << name;
  }
  EXPECT_GE(std::stoi(device.capability("draw_buffers")), 4);
  EXPECT_GE(std::stoi(device.capability("max_texture_size")), 4096);
  EXPECT_EQ(device.capability("byte_order"), std::endian::native == std::endian::big ? "big-endian" : "little-endian");

  const RowDevice bare(GLES2_PLUGIN, {{"extensions", "none"}});
  EXPECT_EQ(bare.capability("draw_buffers"), "1");
  EXPECT_EQ(bare.capability("float_textures"), "0");
}

TEST(Gles2, ADeviceWithoutHighpIsUnusableAndSaysSo) {
  EXPECT_THAT([] { RowDevice(GLES2_PLUGIN, {{"highp", "0"}}); }, fails_with(POLYKERN_UNSUPPORTED, "highp"));
  EXPECT_THAT([] { RowDevice(GLES2_PLUGIN, {{"speed", "9"}}); }, fails_with(POLYKERN_INVALID, "no option 'speed'"));
}

TEST(Gles2, DeclinesMoreThanTheDeviceHas) {
  const RowDevice device(GLES2_PLUGIN, weakest());
  const Trial eight = summing(8);
  EXPECT_TRUE(agrees_on(device, device.compile(eight.kernel), eight.kernel, eight.call));
  EXPECT_THAT([&] { return device.compile(summing(9).kernel); }, fails_with(POLYKERN_UNSUPPORTED, "9 texture units"));
  EXPECT_THAT([&] { return device.compile(summing(1, Element::f64).kernel); }, fails_with(POLYKERN_UNSUPPORTED, "f64"));
  EXPECT_NE(device.allocate(Element::u8, 4UL * 64 * 64), nullptr);
  EXPECT_THAT([&] { return device.allocate(Element::f32, 64 * 64 + 1); }, fails_with(POLYKERN_UNSUPPORTED, "64 x 64"));

  const RowDevice small(GLES2_PLUGIN, {{"instructions", "20"}});
  EXPECT_THAT([&] { return small.compile(eight.kernel); }, fails_with(POLYKERN_UNSUPPORTED, "instructions"));
}

TEST(Gles2, ADriverWithLooseFloatsGetsOnlyTheKernelsThatAllowForThem) {
  Trial floats = summing(2, Element::f32);
  const RowDevice unordered(GLES2_PLUGIN, {{"exact_rounding", "0"}});
  EXPECT_THAT([&] { return unordered.compile(floats.kernel); }, fails_with(POLYKERN_UNSUPPORTED, "rounded as written"));
  floats.kernel.relaxed = true;
  EXPECT_NE(unordered.compile(floats.kernel), nullptr);

  const RowDevice finite(GLES2_PLUGIN, {{"special_values", "0"}});
  EXPECT_THAT([&] { return finite.compile(floats.kernel); }, fails_with(POLYKERN_UNSUPPORTED, "NaN"));
  EXPECT_NE(finite.compile(summing(2).kernel), nullptr);
}

TEST(Gles2, ALoopThatReachesTheShadersBoundIsDeclined) {
  const RowDevice device(GLES2_PLUGIN, {{"loop_bound", "100"}});
  for (const bool counted : {false, true}) {
    const RowDevice::Program program = device.compile(counting_down(counted));
    EXPECT_THAT([&] { iterations_of(device, program, {1, 2, 3, 4, 100}); }, fails_with(POLYKERN_UNSUPPORTED, "loop"));
    EXPECT_THAT(iterations_of(device, program, {1, 99, 50}), testing::ElementsAre(1, 99, 50));
  }
}

TEST(Gles2, ALoopThatCannotEndIsDeclined) {
  ir::Builder b(outline_for({}, {{Element::f32}}));
  b.loop([](ir::Label) {});
  const ir::Kernel endless = std::move(b).finish();
  const RowDevice device(GLES2_PLUGIN, {});
  EXPECT_THAT([&] { return device.compile(endless); }, fails_with(POLYKERN_UNSUPPORTED, "never ends"));
}

TEST(Gles2, AnInfinityThatOnlyLoweringFoldsIsDeclined) {
  ir::Builder b(with_any_shape(outline_for({}, {{Element::f32}})));
  // Only the size of the texture decides this test.
  const Value factor = b.select(b.apply(Op::lt, {b.cell(0), b.i32(1 << 25)}), b.f32(1e38F), b.f32(1));
  b.emit(0, 0, b.apply(Op::mul, {factor, b.f32(1e38F)}));
  const ir::Kernel kernel = std::move(b).finish();
  const RowDevice device(GLES2_PLUGIN, {});
  EXPECT_THAT([&] { return device.compile(kernel); }, fails_with(POLYKERN_UNSUPPORTED, "infinite or NaN constant"));
}

TEST(Gles2, ARemainderByAConstantIsExactForADividendOfAnySize) {
  std::vector<double> dividends;
  for (int step = 0; step < 2000; ++step) {
    const double size = std::exp2(step * 0.078 - 28.01);
    dividends.insert(dividends.end(), {size, -size, step * 360.0, std::ldexp(step * 3, step % 115)});
  }
  const std::array divisors{1.0, 3.0, -360.0, 0.25, 4095.0, 0x3p90, 0.1};
  const Call call{.grid = {static_cast<std::int32_t>(dividends.size()), 1, 1},
                  .inputs = {Array::of(Element::f32, dividends)}};
  ir::Builder b(outline_for(call, std::vector<ir::Output>(divisors.size())));
  for (std::uint32_t output = 0; const double divisor : divisors) {
    b.emit(output++, 0, b.apply(Op::rem, {b.read(0, {b.cell(0)}), b.constant(Type::f32, divisor)}));
  }
  const ir::Kernel kernel = std::move(b).finish();
  const RowDevice device(GLES2_PLUGIN, {});
  EXPECT_TRUE(agrees_on(device, device.compile(kernel), kernel, call));
}

TEST(Gles2, NeighboursFillALongArrayToDifferentLengths) {
  const Call call{.grid = {16, 1, 1}};
  ir::Builder b(outline_for(call, {{Element::i32}}));
  const std::uint32_t array = b.add_slot({Type::i32, 100});
  const Value last = b.apply(Op::mul, {b.cell(0), b.i32(6)});
  b.for_(b.i32(0), b.apply(Op::add, {last, b.i32(1)}), 1,
         [&](Value index, ir::Label) { b.store(array, index, index); });
  b.emit(0, 0, b.load(array, last));
  const ir::Kernel kernel = std::move(b).finish();
  const RowDevice device(GLES2_PLUGIN, {});
  EXPECT_TRUE(agrees_on(device, device.compile(kernel), kernel, call));
}

}  // namespace
}  // namespace polykern::test
