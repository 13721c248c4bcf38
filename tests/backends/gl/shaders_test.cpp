// Drivers accept more than their version allows, so the reference compiler checks the generated shaders.
#include <array>
#include <cstdio>

#include "backends/glsl/compute.hpp"
#include "backends/glsl/cross.hpp"
#include "backends/gpu/quirks/probe_kernels.hpp"
#include "tests/backends/gl/gl_device.hpp"
#include "tests/backends/gpu/schedule/samples.hpp"
#include "tests/backends/support/random_kernel.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Op;
using ir::Type;

constexpr std::array kOperations{
#define POLYKERN_OP(name, ...) Op::name,
#include "ir/opcodes.def"
#undef POLYKERN_OP
};

/// A program of several launches has their shaders one after another. The validator's own messages go to the test's
/// output.
bool is_valid(const std::string& shader, const std::string& stage) {
  if (const std::size_t next = shader.find("#version", 1); next != std::string::npos) {
    return is_valid(shader.substr(0, next), stage) && is_valid(shader.substr(next), stage);
  }
  // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed.
  FILE* validator = popen(("'" GLSLANG_VALIDATOR "' --stdin --quiet -S " + stage).c_str(), "w");
  if (validator == nullptr) return false;
  std::fputs(shader.c_str(), validator);
  return pclose(validator) == 0;
}

/// Every computing operation on every type that the backend takes, and a way to fail.
ir::Kernel every_operation() {
  ir::Builder b(with_any_shape(outline_for({}, {{Element::u32}})));
  b.outline().scalars = {
      {Type::boolean}, {Type::i32, bounds_of(Type::i32)}, {Type::u32, bounds_of(Type::u32)}, {Type::f32}};
  ir::Term digest{.builder = &b, .value = b.convert(Type::u32, b.cell(0))};
  b.if_(b.scalar(0), [&] { b.fail(ir::Failure::mistake); });
  for (const Op op : kOperations) {
    if (op == Op::fma || (info(op).typing != ir::Typing::same && info(op).typing != ir::Typing::compare)) continue;
    for (std::uint32_t index = 0; index < 4; ++index) {
      const ir::Value first = b.scalar(index);
      if (!info(op).accepts(first.type)) continue;
      std::vector operands{first, index == 0 ? (digest < 5).value : digest.to(first.type).value};
      operands.resize(static_cast<std::size_t>(info(op).operands));
      const ir::Term result = digest.with(b.apply(op, operands));
      digest =
          digest + (index == 0 || result.type() == Type::boolean ? select(result, digest, 1) : result.to(Type::u32));
    }
  }
  b.emit(0, 0, digest.value);
  return std::move(b).finish();
}

/// Two elements a cell, from input to output.
ir::Kernel copying(Element element, bool dense) {
  ir::Builder b(outline_for({.grid = {512, 1, 1}, .inputs = {Array::mixed(element, {2, 512})}}, {{element, {2}}}));
  b.outline().dense_textures = dense;
  for (const std::uint32_t row : {0U, 1U}) b.emit(0, row, b.read(0, {b.constant(Type::i32, row), b.cell(0)}));
  return std::move(b).finish();
}

TEST(GlShaders, AreValidInTheVersionThatTheyClaim) {
  const std::vector kernels{
      every_operation(),           copying(Element::i8, false),       copying(Element::u16, true),
      copying(Element::f32, true), random_trial(1, Type::u32).kernel, random_trial(6, Type::u32).kernel};
  for (const auto& [options, version, stage] : {std::tuple{kWeakestEs30, "#version 300 es\n", "frag"},
                                                {kWeakestEs31, "#version 310 es\n", "comp"},
                                                {kCompute, "#version 320 es\n", "comp"}}) {
    const GlDevice device(options);
    for (const ir::Kernel& kernel : kernels) {
      const std::string code = device.code_of(kernel);
      EXPECT_THAT(code, testing::StartsWith(version));
      EXPECT_THAT(code, testing::Not(testing::HasSubstr("#extension")));
      EXPECT_TRUE(is_valid(code, stage)) << version;
    }
  }
}

TEST(GlShaders, WithSharedMemoryAreValidInTheFirstVersionThatHasIt) {
  const ir::Kernel sums = kernel_of({.source = "let s = 0; for (let k = 0; k < 2000; k++) s += a[x][k]; return s;",
                                     .grid = {50, 1, 1},
                                     .shapes = {{50, 2000}}});
  const std::string code = GlDevice(kWeakestEs31).code_of(sums);
  EXPECT_THAT(code, testing::HasSubstr("barrier()"));
  EXPECT_TRUE(is_valid(code, "comp"));
  EXPECT_THAT(GlDevice(Options{{"optimize", "off"}}).code_of(sums), testing::Not(testing::HasSubstr("barrier()")));
}

TEST(GlShaders, ShowTheDriverNoLargeConstantOffset) {
  const ir::Kernel ends =
      kernel_of({.source = "return a[16777215] + b[5] * x;", .grid = {50, 1, 1}, .shapes = {{16'777'216}, {6}}});
  const std::string code = GlDevice(Options{{"quirks", "offsets_as_sizes"}}).code_of(ends);
  EXPECT_THAT(code, testing::HasSubstr("in1[5]"));
  EXPECT_THAT(code, testing::HasSubstr(" + 16777215;"));
  EXPECT_THAT(code, testing::Not(testing::HasSubstr("[16777215]")));
}

TEST(GlShaders, TheValidatorRefusesWhatAVersionLacks) {
  EXPECT_FALSE(is_valid("#version 300 es\nout highp int bit;\nvoid main() { bit = findMSB(5); }\n", "frag"));
}

// No software driver of OpenGL has subgroups, so only the text can be checked on all machines.
TEST(GlShaders, KeepTheirShufflesInTranslation) {
  const gpu::ComputeShader shader = glsl::emit_compute(gpu::probes::shuffles(32, 64).kernel, {});
  const std::string essl = glsl::to_essl(shader.source, glsl::Stage::compute, 320);
  EXPECT_THAT(essl, testing::HasSubstr("subgroupShuffleXor("));
  EXPECT_TRUE(is_valid(essl, "comp")) << essl;
}

}  // namespace
}  // namespace polykern::test
