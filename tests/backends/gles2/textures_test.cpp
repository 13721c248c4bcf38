// How tensors lie in textures: the packing of floats, the formats, the draws and the addressing.
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "ir/builder.hpp"
#include "tests/backends/gles2/options.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::FloatStorage;
using ir::Op;
using ir::Type;
using ir::Value;
using testing::HasSubstr;

/// Of both signs and every exponent: the ends of the fraction, each bit alone, each carry, and random ones.
std::vector<std::uint32_t> float_patterns() {
  std::vector<std::uint32_t> fractions{0, 0x7FFFFF};
  for (unsigned bit = 0; bit < 23; ++bit)
    fractions.insert(fractions.end(), {1U << bit, (1U << bit) - 1, 0x7FFFFFU - (1U << bit)});
  std::vector<std::uint32_t> patterns;
  for (std::uint32_t top = 0; top < 512; ++top) {
    std::mt19937 random(top);
    for (const std::uint32_t fraction : fractions) patterns.push_back(top << 23U | fraction);
    for (int count = 0; count < 185; ++count) patterns.push_back(top << 23U | (random() & 0x7FFFFFU));
  }
  return patterns;
}

bool survived(std::uint32_t before, std::uint32_t after) {
  switch (std::fpclassify(std::bit_cast<float>(before))) {
    case FP_NAN: return std::isnan(std::bit_cast<float>(after));
    case FP_SUBNORMAL: return after == before || after == (before & 0x80000000U);
    default: return after == before;
  }
}

TEST(Gles2, EveryExponentSurvivesPackingBothWays) {
  const std::vector<std::uint32_t> patterns = float_patterns();
  Array input{Element::f32, {std::ssize(patterns)}, std::vector<std::byte>(4 * patterns.size())};
  std::memcpy(input.bytes.data(), patterns.data(), input.bytes.size());
  const Call call{.grid = {static_cast<std::int32_t>(patterns.size()), 1, 1}, .inputs = {input}};
  for (const auto& [options, storage] : {std::pair{Options{}, FloatStorage::bytes},
                                         {weakest("512"), FloatStorage::bytes},
                                         {Options{}, FloatStorage::floats}}) {
    // A float texture holds the decoded number itself, so errors of decoding and encoding cannot cancel.
    ir::Builder b(outline_for(call, {{Element::f32}}));
    b.outline().float_storage = storage;
    b.emit(0, 0, b.read(0, {b.cell(0)}));
    const Array output = RowDevice(GLES2_PLUGIN, options).run(std::move(b).finish(), call)[0];
    std::vector<std::uint32_t> after(patterns.size());
    std::memcpy(after.data(), output.bytes.data(), output.bytes.size());
    for (std::size_t index = 0; index < after.size(); ++index) {
      ASSERT_TRUE(survived(patterns[index], after[index])) << std::hex << patterns[index] << " became " << after[index];
    }
  }
}

/// Each component of each output is the input's element at its place, plus the output's number and a third.
ir::Kernel shifting(std::vector<ir::Output> outputs, FloatStorage storage, bool dense = false) {
  ir::Builder b(with_any_shape(outline_for({.inputs = {Array::mixed(Element::f32, {1})}}, std::move(outputs))));
  b.outline().float_storage = storage;
  b.outline().dense_textures = dense;
  for (std::uint32_t output = 0; output < b.outline().outputs.size(); ++output) {
    const std::uint32_t components = b.outline().outputs[output].components();
    for (std::uint32_t component = 0; component < components; ++component) {
      const Value first = b.apply(Op::mul, {b.cell(0), b.constant(Type::i32, components)});
      const Value element = b.read(0, {b.apply(Op::add, {first, b.constant(Type::i32, component)})});
      b.emit(output, component, b.apply(Op::add, {element, b.constant(Type::f32, output + 1.0 / 3)}));
    }
  }
  return std::move(b).finish();
}

std::string schedule_of(const RowDevice& device, const ir::Kernel& kernel) {
  const RowDevice::Program program = device.compile(kernel);
  return device.table().summary(device.handle(), program.get());
}

TEST(Gles2, HintsAndExtensionsChooseTheTextures) {
  const RowDevice device(GLES2_PLUGIN, {});
  const RowDevice bare(GLES2_PLUGIN, {{"extensions", "none"}});
  const ir::Output number{Element::f32};
  const ir::Output vector{Element::f32, {3}};
  EXPECT_EQ(schedule_of(device, shifting({number}, FloatStorage::automatic)), "a draw to 1 x RGBA8");
  EXPECT_THAT(schedule_of(device, shifting({vector}, FloatStorage::automatic)), HasSubstr("four floats"));
  EXPECT_THAT(schedule_of(device, shifting({vector}, FloatStorage::bytes)), HasSubstr("RGBA8"));
  EXPECT_THAT(schedule_of(device, shifting({number}, FloatStorage::floats)), HasSubstr("one float"));
  EXPECT_THAT(schedule_of(device, shifting({number}, FloatStorage::floats, true)), HasSubstr("four floats"));
  EXPECT_EQ(schedule_of(bare, shifting({number}, FloatStorage::floats)), "a draw to 1 x RGBA8");

  const ir::Kernel map = shifting({number, number}, FloatStorage::automatic);
  EXPECT_EQ(schedule_of(device, map), "a draw to 2 x RGBA8");
  EXPECT_EQ(schedule_of(bare, map), "a draw to 1 x RGBA8; a draw to 1 x RGBA8");
}

TEST(Gles2, AnInputThatIsReadOverAndOverIsDecodedOnce) {
  const Call call{.grid = {2001, 1, 1},
                  .inputs = {Array::mixed(Element::f32, {2001}), Array::mixed(Element::f32, {601})}};
  ir::Builder b(outline_for(call, {{Element::f32}}));
  const std::uint32_t sum = b.add_slot({Type::f32});
  b.store(sum, b.read(0, {b.cell(0)}));
  b.for_(b.i32(0), b.i32(601), 1,
         [&](Value index, ir::Label) { b.store(sum, b.apply(Op::sub, {b.read(1, {index}), b.load(sum)})); });
  b.emit(0, 0, b.load(sum));
  const ir::Kernel kernel = std::move(b).finish();
  const RowDevice device(GLES2_PLUGIN, {});
  EXPECT_THAT(schedule_of(device, kernel), HasSubstr("beforehand: 1"));
  EXPECT_TRUE(agrees_on(device, device.compile(kernel), kernel, call));
}

TEST(Gles2, MoreOutputsThanDrawBuffersTakeSeveralDraws) {
  const RowDevice device(GLES2_PLUGIN, {{"draw_buffers", "2"}});
  const ir::Kernel kernel = shifting(std::vector<ir::Output>(3, {Element::f32, {2}}), FloatStorage::automatic);
  EXPECT_TRUE(agrees_on(device, device.compile(kernel), kernel,
                        {.grid = {33, 1, 1}, .inputs = {Array::mixed(Element::f32, {66})}}));
}

TEST(Gles2, AChainOfKernelsReadsEachFormatAndReusesItsBuffers) {
  constexpr std::int32_t kCount = 77;
  const RowDevice device(GLES2_PLUGIN, {});
  const std::array programs{device.compile(shifting({{Element::f32}}, FloatStorage::bytes)),
                            device.compile(shifting({{Element::f32}}, FloatStorage::floats)),
                            device.compile(shifting({{Element::f32}}, FloatStorage::floats, true))};
  std::array buffers{device.allocate(Element::f32, kCount), device.allocate(Element::f32, kCount)};
  std::vector<float> expected(kCount);
  std::iota(expected.begin(), expected.end(), 1000.0F);
  checked(device.table().upload, device.handle(), buffers[0].get(), expected.data());
  for (const std::size_t step : {1U, 2U, 0U, 2U, 2U, 1U, 1U, 0U, 0U}) {
    EXPECT_EQ(device.start(programs.at(step), buffers[0], buffers[1], kCount).must_wait, 0);
    std::swap(buffers[0], buffers[1]);
    for (float& value : expected) value += static_cast<float>(1.0 / 3);
    std::vector<float> actual(kCount);
    checked(device.table().download, device.handle(), buffers[0].get(), actual.data());
    ASSERT_EQ(actual, expected);
  }
}

TEST(Gles2, AddressesAreExactUpToTwoToTheTwentyFourCellsAndBeyond) {
  const RowDevice device(GLES2_PLUGIN, {});
  ir::Builder b(with_any_shape(outline_for({.inputs = {Array::mixed(Element::i32, {1})}}, {{Element::i32}})));
  b.emit(0, 0, b.read(0, {b.apply(Op::sub, {b.apply(Op::sub, {b.grid(0), b.i32(1)}), b.cell(0)})}));
  const RowDevice::Program reverse = device.compile(std::move(b).finish());
  for (const std::int32_t count : {1 << 24, (1 << 24) + 4099}) {
    std::vector<std::int32_t> values(static_cast<std::size_t>(count));
    std::int32_t* const numbers = values.data();
    for (std::int32_t index = 0; index < count; ++index) numbers[index] = index;
    const RowDevice::Buffer output = device.allocate(Element::i32, values.size());
    device.start(reverse, device.filled(values), output, count);
    checked(device.table().download, device.handle(), output.get(), numbers);
    std::int32_t right = 0;
    while (right < count && numbers[right] == count - 1 - right) ++right;
    EXPECT_EQ(right, count);
  }
}

}  // namespace
}  // namespace polykern::test
