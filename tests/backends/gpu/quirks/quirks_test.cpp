// Which drivers get which workaround, and the passes that only large kernels meet.
#include "backends/gpu/quirks/quirks.hpp"

#include <gmock/gmock.h>

#include "ir/transform/flatten_accesses.hpp"
#include "ir/verify.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using gpu::Path;
using testing::ElementsAre;

std::vector<std::string> in_force(Path path, const backend::DeviceInfo& device, backend::Properties options = {}) {
  std::vector<std::string> names;
  for (const auto& [name, text] : with_quirks({}, known_quirks(path, device, gpu::take_quirks(options)))) {
    if (name.starts_with("quirk ")) names.push_back(name.substr(name.find(' ') + 1));
  }
  return names;
}

TEST(Quirks, ADriverGetsOnlyItsOwnAndOnlyOnThePathsThatNeedThem) {
  const backend::DeviceInfo nvidia{.name = "Tesla T4/PCIe/SSE2", .driver = "OpenGL ES 3.2 NVIDIA 580.95"};
  EXPECT_THAT(in_force(Path::gl_compute, nvidia),
              ElementsAre("lost_negations", "unsigned_abs", "slow_components", "offsets_as_sizes", "stray_indices"));
  EXPECT_THAT(in_force(Path::gles2, nvidia), ElementsAre());
  EXPECT_THAT(in_force(Path::vulkan, {.name = "AMD Radeon RX 6800 (RADV NAVI21)", .driver = "radv Mesa 25.0.7"}),
              ElementsAre("skipped_narrowing", "wrong_sign_extension", "endless_array_copies"));
  EXPECT_THAT(in_force(Path::vulkan, {.name = "Adreno (TM) 740"}), ElementsAre("skipped_narrowing"));
}

TEST(Quirks, AnOptionAddsSomeByName) {
  EXPECT_THAT(in_force(Path::gl_fragment, {}, {{"quirks", "slow_branches,lost_negations,inexact_exp2"}}),
              ElementsAre("lost_negations", "slow_branches"));
  EXPECT_THAT([] { in_force(Path::vulkan, {}, {{"quirks", "lost_negation"}}); },
              testing::ThrowsMessage<backend::Error>(testing::HasSubstr("no quirk is called 'lost_negation'")));
}

TEST(Quirks, HundredsOfReadsShareAFewLoopsAndGiveTheSame) {
  constexpr int kReads = 250;
  Call call{.grid = {5, 1, 1}, .inputs = {Array::mixed(ir::Element::u8, {kReads})}};
  ir::Builder b(outline_for(call, {{ir::Element::i32}}));
  ir::Term sum = term(b, b.i32(0));
  for (int step = 0; step < kReads; ++step) {
    // The last are out of range, and so are some of those that the elements point to.
    const ir::Value element = b.read(0, {(term(b, b.cell(0)) + step).value});
    sum = sum * 3 + sum.with(b.read(0, {element}));
  }
  b.emit(0, 0, sum.value);
  const ir::Kernel kernel = flatten_accesses(std::move(b).finish());
  const std::vector<double> expected = interpreted(kernel, call)[0].values();

  const ir::Kernel batched = gpu::batch_reads(kernel);
  verify(batched, ir::Form::structured);
  int reads = 0;
  ir::walk(batched.body, [&](const ir::Instruction& any) { reads += any.op == ir::Op::fetch ? 1 : 0; });
  EXPECT_EQ(reads, 16);
  call.scalars = {0};
  EXPECT_EQ(interpreted(batched, call)[0].values(), expected);
}

}  // namespace
}  // namespace polykern::test
