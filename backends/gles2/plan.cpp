#include "backends/gles2/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/common/errors.hpp"
#include "backends/gles2/texels/legalize.hpp"
#include "backends/gpu/runtime/limits.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/builder.hpp"
#include "ir/features.hpp"
#include "ir/verify.hpp"

namespace polykern::gles2 {
namespace {

using backend::decline;
using ir::Bounds;
using texels::Draw;
using texels::is_fixed;
using texels::TextureShape;

/// The side of a texture of 2^24 texels.
constexpr std::uint64_t kModestSide = 1 << 12;

void require_features(const ir::Kernel& kernel, const Abilities& abilities) {
  const ir::Features features = features_of(kernel);
  if (features.f64) decline("the kernel needs f64, which ESSL 1.00 lacks");
  if (features.i64) decline("the kernel needs i64, which ESSL 1.00 lacks");
  gpu::require_at_most(features.local_bytes, abilities.local_bytes, "bytes of local arrays");
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::fma) decline("the kernel needs an fma that rounds once, which ESSL 1.00 lacks");
    if (instruction.result.type != ir::Type::f32) return;
    if (abilities.special_values == 0) decline("the kernel has floats, and the driver loses NaN, infinity or -0");
    if (abilities.exact_rounding == 0 && !kernel.relaxed)
      decline("the kernel needs its floats rounded as written, which the driver does not do");
  });
}

TextureShape texture_for(TexelFormat format, ir::Element element, std::span<const std::int64_t> shape, bool fixed,
                         const Abilities& abilities) {
  double count = 1;
  double longest = 0;
  for (const std::int64_t axis : shape) {
    count *= static_cast<double>(axis);
    longest = std::max(longest, static_cast<double>(axis));
  }
  const egl::Extent2D extent =
      extent_for(format, element, static_cast<std::uint64_t>(std::min(count, 0x1p63)), abilities);
  const bool large = std::max(count, longest) > texels::kExactLimit;
  const std::uint64_t most = large ? abilities.max_texture_size : std::min(kModestSide, abilities.max_texture_size);
  const Bounds side{1, static_cast<std::int64_t>(most)};
  return {.format = format,
          .width = fixed || large ? Bounds::exactly(extent.width) : side,
          .height = fixed ? Bounds::exactly(extent.height) : side,
          .large = large};
}

bool may_use_floats(const ir::Kernel& kernel, ir::Element element, const Abilities& abilities) {
  return element == ir::Element::f32 && abilities.float_textures != 0 &&
         kernel.float_storage != ir::FloatStorage::bytes;
}

/// A vector of floats, or any float that the kernel's hints ask for, goes to a float texture if the device has them.
TexelFormat format_of_output(const ir::Kernel& kernel, std::size_t output, const Abilities& abilities) {
  const ir::Output& declared = kernel.outputs[output];
  if (!may_use_floats(kernel, declared.element, abilities)) return TexelFormat::bytes;
  if (declared.components() > 1 || kernel.dense_textures) return TexelFormat::dense_floats;
  return kernel.float_storage == ir::FloatStorage::floats ? TexelFormat::single_floats : TexelFormat::bytes;
}

/// A loop is taken to make 16 iterations unless its bounds are constants.
double reads_in(const ir::Region& region, std::size_t input, const std::vector<const ir::Instruction*>& definitions) {
  double reads = 0;
  for (const ir::Instruction& instruction : region) {
    if (instruction.op == ir::Op::read && instruction.input() == input) ++reads;
    double iterations = instruction.op == ir::Op::if_ ? 1 : 16;
    if (instruction.op == ir::Op::for_) {
      const ir::Instruction& begin = *definitions[instruction.operands[0].id];
      const ir::Instruction& end = *definitions[instruction.operands[1].id];
      if (begin.op == ir::Op::constant && end.op == ir::Op::constant) {
        iterations = (end.constant().real() - begin.constant().real()) / static_cast<double>(instruction.step());
      }
    }
    for (const ir::Region& nested : instruction.regions) reads += iterations * reads_in(nested, input, definitions);
  }
  return reads;
}

/// Whether the largest launch reads each element so often, and so much in all, that decoding pays for its own draw.
bool rereads(const ir::Kernel& kernel, std::size_t input) {
  const double reads_per_cell = reads_in(kernel.body, input, definitions(kernel));
  const double reads = reads_per_cell * most_elements(kernel.grid);
  return reads_per_cell >= 8 && reads >= 0x1p20 && reads >= 8 * most_elements(kernel.inputs[input].shape);
}

/// Outputs share a draw if the same texel of each belongs to the same cells.
std::vector<Draw> draws_for(const ir::Kernel& kernel, const TextureLayout& layout, const Abilities& abilities) {
  std::vector<Draw> draws;
  for (std::uint32_t index = 0; index < kernel.outputs.size(); ++index) {
    const ir::Output& output = kernel.outputs[index];
    const auto draw = std::ranges::find_if(draws, [&](const Draw& other) {
      const ir::Output& first = kernel.outputs[other.outputs[0]];
      return other.outputs.size() < abilities.draw_buffers && other.target == layout.outputs[index] &&
             first.components() == output.components() && size_of(first.element) == size_of(output.element);
    });
    if (draw != draws.end()) {
      draw->outputs.push_back(index);
    } else {
      draws.push_back({{index}, layout.outputs[index], layout.inputs});
    }
  }
  return draws;
}

}  // namespace

double most_elements(std::span<const Bounds> shape) {
  double count = 1;
  for (const Bounds axis : shape) count *= static_cast<double>(axis.high);
  return count;
}

egl::Extent2D extent_for(TexelFormat format, ir::Element element, std::uint64_t count, const Abilities& abilities) {
  if (count > INT32_MAX) decline("a tensor of {} elements is more than 32 bits can address", count);
  const std::uint64_t bytes_per_texel = format == TexelFormat::dense_floats ? 16 : 4;
  return egl::fold((count * size_of(element) + bytes_per_texel - 1) / bytes_per_texel, abilities.max_texture_size);
}

TexelFormat format_of_input(const ir::Kernel& kernel, std::size_t input, const Abilities& abilities) {
  if (!may_use_floats(kernel, kernel.inputs[input].element, abilities)) return TexelFormat::bytes;
  if (kernel.float_storage == ir::FloatStorage::floats && !kernel.dense_textures) return TexelFormat::single_floats;
  return kernel.dense_textures || rereads(kernel, input) ? TexelFormat::dense_floats : TexelFormat::bytes;
}

ir::Kernel decoding_kernel(TexelFormat format) {
  ir::Builder builder({.inputs = {{ir::Element::f32, {{0, ir::kMaxAxis}}}},
                       .outputs = {{ir::Element::f32}},
                       .float_storage = ir::FloatStorage::floats,
                       .dense_textures = format == TexelFormat::dense_floats});
  builder.outline().grid[0] = {1, ir::kMaxAxis};
  builder.emit(0, 0, builder.read(0, {builder.cell(0)}));
  return std::move(builder).finish();
}

TextureLayout layout_for(const ir::Kernel& kernel, const std::array<std::int32_t, 3>& grid,
                         std::span<const InputForm> inputs, const Abilities& abilities) {
  TextureLayout layout;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const ir::Input& input = kernel.inputs[index];
    layout.inputs.push_back(
        texture_for(inputs[index].format, input.element, inputs[index].shape, is_fixed(input.shape), abilities));
  }
  for (std::size_t index = 0; index < kernel.outputs.size(); ++index) {
    const ir::Output& output = kernel.outputs[index];
    const std::array<std::int64_t, 4> shape{grid[2], grid[1], grid[0], output.components()};
    layout.outputs.push_back(texture_for(format_of_output(kernel, index, abilities), output.element, shape,
                                         is_fixed(kernel.grid), abilities));
  }
  return layout;
}

TextureLayout likely_layout(const ir::Kernel& kernel, std::span<const TexelFormat> formats,
                            const Abilities& abilities) {
  std::vector<std::vector<std::int64_t>> shapes(kernel.inputs.size());
  std::vector<InputForm> inputs(kernel.inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    for (const Bounds axis : kernel.inputs[index].shape) shapes[index].push_back(axis.low);
    inputs[index] = {formats[index], shapes[index]};
  }
  std::array<std::int32_t, 3> grid{};
  std::ranges::transform(kernel.grid, grid.begin(), [](Bounds axis) { return static_cast<std::int32_t>(axis.low); });
  return layout_for(kernel, grid, inputs, abilities);
}

std::vector<DrawPlan> plan_draws(const ir::Kernel& kernel, const TextureLayout& layout, const Abilities& abilities) {
  require_features(kernel, abilities);
  std::vector<DrawPlan> plans;
  for (const Draw& draw : draws_for(kernel, layout, abilities)) {
    const texels::FragmentKernel fragment = texels::legalize(kernel, draw, abilities.traits());
    gpu::require_at_most(instruction_count(fragment.kernel.body), abilities.instructions, "instructions in one shader");
    verify(fragment.kernel, ir::Form::structured);
    DrawPlan& plan = plans.emplace_back(DrawPlan{draw.outputs, emit_shader(fragment.kernel), {}, fragment.may_fail});
    plan.instructions = most_instructions(fragment.kernel);
    for (const std::uint32_t scalar : plan.shader.scalars) plan.uniforms.push_back(fragment.uniforms[scalar]);
    gpu::require_at_most(plan.shader.inputs.size(), abilities.texture_units, "texture units");
  }
  return plans;
}

std::string describe(std::span<const DrawPlan> plans, const TextureLayout& layout) {
  constexpr std::array kFormats{"RGBA8", "RGBA32F with one float a texel", "RGBA32F with four floats a texel"};
  std::string text;
  for (const DrawPlan& plan : plans) {
    text += fmt::format("{}a draw to {} x {}{}", text.empty() ? "" : "; ", plan.outputs.size(),
                        kFormats.at(static_cast<std::size_t>(layout.outputs[plan.outputs[0]].format)),
                        plan.may_fail ? ", after one that checks its loops" : "");
  }
  const auto floats = std::ranges::count_if(
      layout.inputs, [](const TextureShape& input) { return input.format != TexelFormat::bytes; });
  if (floats > 0) text += fmt::format("; inputs decoded to RGBA32F beforehand: {}", floats);
  return text;
}

}  // namespace polykern::gles2
