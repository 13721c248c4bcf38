// How tensors lie in textures: pages, planes, passes and tiles, on a device so small that little data needs them all.
#include <numeric>

#include "tests/backends/gl/gl_device.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Term;

/// A page holds 64 texels.
const Options kTiny = kFragment + Options{{"max_texture_size", "8"}, {"draw_buffers", "2"}, {"tile_texels", "5"}};
constexpr std::int32_t kCells = 301;

/// Each element is its place in the output, less 100.
ir::Kernel numbering(Element element, std::uint32_t components, bool dense) {
  ir::Builder b(with_any_shape(outline_for({}, {{element, {components}}})));
  b.outline().dense_textures = dense;
  const Term x{.builder = &b, .value = b.cell(0)};
  for (std::uint32_t component = 0; component < components; ++component) {
    b.emit(0, component, (x * components + component - 100).to(value_type(element)).value);
  }
  return std::move(b).finish();
}

ir::Kernel reversing(Element element) {
  ir::Builder b(with_any_shape(outline_for({.inputs = {Array::mixed(element, {1})}}, {{element}})));
  const Term x{.builder = &b, .value = b.cell(0)};
  b.emit(0, 0, b.read(0, {(x.with(b.length(0, 0)) - 1 - x).value}));
  return std::move(b).finish();
}

std::vector<double> from_minus_100(Element element, std::size_t count) {
  std::vector<double> values(count);
  for (std::int64_t whole = -100; double& value : values) {
    value = static_cast<double>(element == Element::i8 ? static_cast<std::int8_t>(whole) : whole);
    ++whole;
  }
  return values;
}

TEST(GlTextures, AResultOfAnyLayoutCanBeReadByTheHostAndByTheNextKernel) {
  const GlDevice device(kTiny);
  for (const Element element : {Element::f32, Element::i8}) {
    const PluginDevice::Program reverse = device.compile(reversing(element));
    for (const auto& [components, dense] :
         {std::pair{1U, false}, {1U, true}, {2U, false}, {3U, true}, {4U, false}, {9U, false}}) {
      const std::int32_t count = kCells * static_cast<std::int32_t>(components);
      Array result = Array::mixed(element, {count});
      const auto values_in = [&](const PluginDevice::Buffer& buffer) {
        checked(device.table().download, device.handle(), buffer.get(), result.bytes.data());
        return result.values();
      };
      const PluginDevice::Buffer numbers = device.allocate(element, result.count());
      const PluginDevice::Buffer reversed = device.allocate(element, result.count());
      device.start(device.compile(numbering(element, components, dense)), nullptr, numbers, kCells);
      device.start(reverse, numbers, reversed, count);

      std::vector<double> expected = from_minus_100(element, result.count());
      EXPECT_EQ(values_in(numbers), expected) << components << " " << dense;
      std::ranges::reverse(expected);
      EXPECT_EQ(values_in(reversed), expected) << components << " " << dense;
    }
  }
}

TEST(GlTextures, UploadsOfEverySizeAndTypeFillTheirPages) {
  const GlDevice device(kTiny);
  for (const Element element : {Element::u8, Element::i16, Element::u32, Element::f32}) {
    const ir::Kernel kernel = reversing(element);
    const PluginDevice::Program program = device.compile(kernel);
    for (const std::int32_t count : {1, 3, 4, 33, 63, 64, 65, 255, 256, 257, 1001}) {
      const Call call{.grid = {count, 1, 1}, .inputs = {Array::mixed(element, {count})}};
      std::vector<double> expected = call.inputs[0].values();
      std::ranges::reverse(expected);
      EXPECT_EQ(device.run(program, kernel, call)[0].values(), expected) << count;
    }
  }
}

TEST(GlTextures, FourScalarsATexelFitWhereOneDoesNot) {
  const GlDevice device(kTiny + Options{{"texture_layers", "8"}});
  const Call call{.grid = {1001, 1, 1}};
  EXPECT_THAT([&] { return device.run(numbering(Element::i8, 1, false), call); }, declined("16 layers"));
  EXPECT_EQ(device.run(numbering(Element::i8, 1, true), call)[0].values(), from_minus_100(Element::i8, 1001));
  EXPECT_THAT([&] { return device.allocate(Element::f32, 513); }, declined("2048 bytes"));
  EXPECT_THAT([&] { return device.compile(numbering(Element::f32, 33, false)); }, declined("9 layers"));
}

TEST(GlTextures, OutputsBeyondTheDrawBuffersTakeMorePasses) {
  const ir::Kernel kernel = numbering(Element::f32, 16, false);
  for (const auto& [buffers, passes] : {std::pair{"4", "1 pass"}, {"3", "2 passes"}, {"1", "4 passes"}}) {
    const GlDevice device(kFragment + Options{{"draw_buffers", buffers}});
    const PluginDevice::Program program = device.compile(kernel);
    EXPECT_THAT(device.table().summary(device.handle(), program.get()), testing::HasSubstr(passes));
    EXPECT_EQ(device.run(program, kernel, {.grid = {50, 1, 1}})[0].values(), from_minus_100(Element::f32, 800));
  }
}

TEST(GlTextures, AFailureShowsFromAnyPageAndNeverFromPadding) {
  const GlDevice device(kTiny);
  for (const bool dense : {false, true}) {
    ir::Builder b(with_any_shape(outline_for({}, {{Element::i32}, {Element::f32}})));
    b.outline().dense_textures = dense;
    const Term x{.builder = &b, .value = b.cell(0)};
    b.if_((equal(x, kCells) | (x.with(b.cell(2)) > 0)).value, [&] { b.fail(ir::Failure::mistake); });
    b.emit(0, 0, x.value);
    b.emit(1, 0, b.f32(1));
    const ir::Kernel kernel = std::move(b).finish();
    EXPECT_EQ(device.run(kernel, {.grid = {kCells, 1, 1}})[0].at(kCells - 1), kCells - 1);
    EXPECT_THAT([&] { return device.run(kernel, {.grid = {kCells + 1, 1, 1}}); },
                fails_with(POLYKERN_INVALID, describe(ir::Failure::mistake)));
  }
}

}  // namespace
}  // namespace polykern::test
