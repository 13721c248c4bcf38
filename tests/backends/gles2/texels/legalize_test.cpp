// The texel lowering, with the interpreter in place of a driver.
#include "backends/gles2/texels/legalize.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <random>

#include "ir/builder.hpp"
#include "ir/print.hpp"
#include "ir/term.hpp"
#include "ir/verify.hpp"
#include "tests/backends/support/random_kernel.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Bounds;
using ir::Element;
using ir::Op;
using ir::Type;
using ir::Value;
namespace texels = gles2::texels;

constexpr std::int32_t kWidth = 8;

std::int32_t rows_for(const Array& array) { return static_cast<std::int32_t>(array.bytes.size() / 4 / kWidth + 1); }

/// As a host of the driver's byte order holds it.
Array in_order(Array array, const texels::DriverTraits& driver) {
  const auto size = static_cast<std::ptrdiff_t>(size_of(array.element));
  for (auto at = array.bytes.begin(); driver.big_endian && at != array.bytes.end(); at += size)
    std::reverse(at, at + size);
  return array;
}

/// Gives nonsense wherever ESSL 1.00 leaves a result undefined.
std::optional<ir::Term> spoil_undefined(const ir::Instruction& call, const std::vector<ir::Term>& x) {
  if (call.op == Op::sqrt) return select(x[0] < 0, 12345, x[0].apply(call.op));
  if (call.op != Op::rsqrt && call.op != Op::log && call.op != Op::log2) return std::nullopt;
  return select(x[0] <= 0, 12345, x[0].apply(call.op));
}

/// The first output, by way of RGBA8 textures.
Array as_fragments(const ir::Kernel& kernel, const Call& call, const texels::DriverTraits& driver, bool large) {
  const auto texture_for = [&](const Array& array) {
    return texels::TextureShape{
        .width = large ? Bounds::exactly(kWidth) : Bounds{1, 64}, .height = {1, rows_for(array)}, .large = large};
  };
  Array output = blank_outputs(kernel, call)[0];
  texels::Draw draw{.outputs = {0}, .target = texture_for(output)};
  texels::UniformSources values{.grid = call.grid, .scalars = call.scalars, .target = {kWidth, rows_for(output)}};
  Call textures{.grid = {kWidth, rows_for(output), 1}};
  for (const Array& input : call.inputs) {
    draw.inputs.push_back(texture_for(input));
    values.inputs.push_back({input.shape, kWidth});
    textures.inputs.push_back({Element::u8, {rows_for(input), kWidth, 4}, in_order(input, driver).bytes});
    textures.inputs.back().bytes.resize(static_cast<std::size_t>(rows_for(input)) * kWidth * 4);
  }
  const texels::FragmentKernel fragment = texels::legalize(kernel, draw, driver);
  ir::verify(fragment.kernel, ir::Form::structured);
  for (const texels::Uniform& uniform : fragment.uniforms) {
    textures.scalars.push_back(ir::Constant::of(Type::f32, value_of(uniform, values)).bits);
  }
  const ir::Kernel spoilt = expand(fragment.kernel, ir::Fma::absent, spoil_undefined);
  std::copy_n(interpreted(spoilt, textures)[0].bytes.begin(), output.bytes.size(), output.bytes.begin());
  return in_order(output, driver);
}

testing::AssertionResult keeps_its_meaning(const Trial& trial, const texels::DriverTraits& driver = {},
                                           bool large = false) {
  const Array expected = interpreted(trial.kernel, trial.call)[0];
  const Array actual = as_fragments(trial.kernel, trial.call, driver, large);
  if (actual.bytes == expected.bytes) return testing::AssertionSuccess();
  const auto byte = std::ranges::mismatch(actual.bytes, expected.bytes).in1 - actual.bytes.begin();
  const std::size_t index = static_cast<std::size_t>(byte) / size_of(actual.element);
  return testing::AssertionFailure() << std::setprecision(10) << "element " << index << " is " << actual.at(index)
                                     << " instead of " << expected.at(index) << "\n"
                                     << ir::print(trial.kernel);
}

/// An integer's form follows from its bounds, so these lie on both sides of each limit.
constexpr std::array<std::int64_t, 14> kEdges{
    0, 1, 5, 31, 255, 4096, 65535, 65536, 1 << 19, 1 << 23, (1 << 24) - 1, 1 << 24, (1 << 24) + 1, UINT32_MAX};

/// Random expressions on operands that are clamped to random bounds, and that often lie at them.
Trial random_arithmetic(unsigned seed) {
  constexpr std::size_t kCells = 12;
  constexpr std::uint32_t kOperands = 3;
  std::mt19937 random(seed);
  const Type type = seed % 3 == 0 ? Type::u32 : Type::i32;
  const Element element = type == Type::u32 ? Element::u32 : Element::i32;
  const auto edge = [&] {
    const auto size = static_cast<double>(kEdges.at(random() % kEdges.size()));
    return ir::Constant::of(type, random() % 3 == 0 ? -size : size).real();
  };
  std::vector<std::pair<double, double>> bounds;
  std::vector<double> numbers;
  for (std::uint32_t operand = 0; operand < kOperands; ++operand) {
    const auto [low, high] = bounds.emplace_back(std::minmax({edge(), edge()}));
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      const double inside = std::floor(std::uniform_real_distribution(low, high)(random));
      numbers.push_back(std::array{low, high, edge(), inside, inside}.at(random() % 5));
    }
  }
  Call call{.grid = {kCells, 1, 1}, .inputs = {Array::of(element, numbers)}};
  call.inputs[0].shape = {kOperands, kCells};

  ir::Builder b(outline_for(call, {{element, {2}}}));
  std::vector<Value> values{b.constant(type, edge())};
  for (std::int32_t operand = 0; const auto& [low, high] : bounds) {
    const Value raised = b.apply(Op::max, {b.read(0, {b.i32(operand++), b.cell(0)}), b.constant(type, low)});
    values.push_back(b.apply(Op::min, {raised, b.constant(type, high)}));
  }
  constexpr std::array kOps{Op::add, Op::sub, Op::mul,     Op::div,    Op::rem,     Op::neg,     Op::abs,
                            Op::min, Op::max, Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_not, Op::shl,
                            Op::shr, Op::clz, Op::lt,      Op::le,     Op::eq,      Op::convert};
  for (int step = 0; step < 2; ++step) {
    const Op op = kOps.at(random() % kOps.size());
    std::vector<Value> operands{values.back(), values[random() % values.size()]};
    if (random() % 2 == 0) std::swap(operands[0], operands[1]);
    operands.resize(static_cast<std::size_t>(ir::info(op).operands));
    const Value result = op == Op::convert ? b.convert(type, b.convert(Type::f32, operands[0])) : b.apply(op, operands);
    values.push_back(result.type == type ? result : b.select(result, operands[0], values[1]));
    b.emit(0, static_cast<std::uint32_t>(step), values.back());
  }
  return {std::move(b).finish(), call};
}

TEST(Texels, IntegersOfAnyBoundsKeepTheirMeaningAsFloats) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    ASSERT_TRUE(keeps_its_meaning(random_arithmetic(seed), {.quirks = {.inexact_exp2 = seed % 2 == 1}}))
        << "seed " << seed;
  }
}

TEST(Texels, LoopsAndLocalArraysKeepTheirMeaning) {
  for (unsigned seed = 0; seed < 50; seed += 5) {
    const gpu::Quirks quirks{.cut_loops = true,
                             .shared_counters = seed % 2 == 1,
                             .endless_array_copies = true,
                             .slow_branches = true,
                             .loop_budget = 10};
    ASSERT_TRUE(keeps_its_meaning(random_trial(seed, Type::u32), {.quirks = quirks})) << "seed " << seed;
  }
}

TEST(Texels, EveryElementIsFoundInEitherByteOrderAndInALargeTexture) {
  for (const Element element : kElements) {
    if (size_of(element) == 8) continue;
    for (const std::uint32_t components : {1U, 3U, 4U}) {
      const Call call{.grid = {7, 3, 1}, .inputs = {Array::mixed(element, {2, 6, components})}};
      const ir::Kernel outline = outline_for(call, {{element, {components}}});
      ir::Builder b(components == 3 ? with_any_shape(outline) : outline);
      for (std::uint32_t component = 0; component < components; ++component) {
        const Value value = b.read(0, {b.cell(1), b.cell(0), b.constant(Type::i32, component)});
        b.emit(0, component, b.apply(Op::mul, {value, b.constant(value.type, 3)}));
      }
      const Trial trial{std::move(b).finish(), call};
      EXPECT_TRUE(keeps_its_meaning(trial, {.big_endian = true, .quirks = {.inexact_exp2 = true}}));
      EXPECT_TRUE(keeps_its_meaning(trial, {}, true));
    }
  }
}

TEST(Texels, AShortIntegerOverAConstantIsRoundedRightly) {
  const Call call{.grid = {1024, 1, 1}};
  for (const float divisor : {255.0F, -3.0F, 1000.0F}) {
    ir::Builder b(outline_for(call, {{Element::f32}}));
    const Value number = b.convert(Type::f32, b.apply(Op::sub, {b.cell(0), b.i32(500)}));
    b.emit(0, 0, b.apply(Op::div, {number, b.f32(divisor)}));
    EXPECT_TRUE(keeps_its_meaning({std::move(b).finish(), call}, {.quirks = {.inexact_division = true}}));
  }
}

TEST(Texels, NoResultRestsOnWhatTheLanguageLeavesUndefined) {
  const Call call{.grid = {4, 1, 1}, .inputs = {Array::of(Element::f32, {0.0, -0.0, -4, 1})}};
  for (const Op op : {Op::sqrt, Op::rsqrt, Op::log, Op::log2}) {
    ir::Builder b(outline_for(call, {{Element::f32}}));
    const ir::Term result = term(b, b.read(0, {b.cell(0)})).apply(op);
    b.emit(0, 0, select(unequal(result, result), 7, result).value);
    EXPECT_TRUE(keeps_its_meaning({std::move(b).finish(), call})) << info(op).name;
  }
}

TEST(Texels, OnlyALoopThatMayBeCutNeedsChecking) {
  const auto may_fail = [](std::int64_t most_iterations, const texels::DriverTraits& driver) {
    ir::Builder b(
        {.scalars = {{Type::i32, {0, most_iterations}}}, .outputs = {{Element::f32}}, .slots = {{Type::f32}}});
    b.for_(b.i32(0), b.scalar(0), 1, [&](Value, ir::Label) { b.store(0, b.apply(Op::add, {b.load(0), b.f32(1)})); });
    b.emit(0, 0, b.load(0));
    const texels::TextureShape one{.width = Bounds::exactly(1), .height = Bounds::exactly(1)};
    return texels::legalize(std::move(b).finish(), {.outputs = {0}, .target = one}, driver).may_fail;
  };
  EXPECT_FALSE(may_fail(1 << 24, {}));
  EXPECT_TRUE(may_fail((1 << 24) + 1, {}));
  EXPECT_FALSE(may_fail(60'000, {.quirks = {.cut_loops = true}}));
  EXPECT_TRUE(may_fail(70'000, {.quirks = {.cut_loops = true}}));
}

}  // namespace
}  // namespace polykern::test
