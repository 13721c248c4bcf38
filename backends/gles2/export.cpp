#include "backends/gles2/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/common/errors.hpp"
#include "ir/atomics.hpp"

namespace polykern::gles2 {
namespace {

using texels::Uniform;

constexpr std::string_view kIntroduction =
    R"(// A kernel, exported by polykern as an ESSL 1.00 fragment shader. It needs highp floats, and no extension.
// Each tensor is an RGBA8 texture, NEAREST and CLAMP_TO_EDGE, whose rows hold its bytes as little-endian memory
// does. Tensors are row-major, and an output is [z][y][x][component]. Draw over all of the output's texture, with
// dithering and blending off. The inputs are the tensor arguments and then the tensor constants; the scalars are
// the other arguments, then any live values, then any two words of a random key.
)";

std::string literal_for(float constant) {
  if (std::isnan(constant)) return "NAN";
  if (std::isinf(constant)) return constant < 0 ? "-INFINITY" : "INFINITY";
  return fmt::format("{:.1f}f", constant);
}

std::string bindings_of(const ir::Kernel& kernel, const TextureLayout& layout, const DrawPlan& plan) {
  const auto texture = [](ir::Element element, const texels::TextureShape& declared) {
    return fmt::format("{} in {} x {} texels", name_of(element), declared.width.low, declared.height.low);
  };
  const std::uint32_t output = plan.outputs[0];
  std::string text =
      fmt::format("//   output {}: {}\n", output, texture(kernel.outputs[output].element, layout.outputs[output]));
  for (const std::uint32_t input : plan.shader.inputs) {
    text += fmt::format("//   tensor{0}: input {0}, {1}\n", input,
                        texture(kernel.inputs[input].element, layout.inputs[input]));
  }
  for (std::size_t place = 0; place < plan.uniforms.size(); ++place) {
    text += fmt::format("//   scalars[{}][{}] = {}\n", place / 4, place % 4, expression_for(plan.uniforms[place]));
  }
  if (plan.may_fail) {
    text += "// Draw once with checking = 1: a red byte that is not 0 means that the call failed. Then draw with 0.\n";
  }
  return text;
}

/// The fragment shader, after a comment on how to bind and draw it.
std::string to_essl100(const ir::Kernel& kernel) {
  const auto [layout, plans] = make_portable(kernel);
  if (plans.size() == 1)
    return fmt::format("{}{}{}", kIntroduction, bindings_of(kernel, layout, plans[0]), plans[0].shader.source);
  std::string text =
      fmt::format("{}#version 100\n// Compile it once for each output, with this number changed.\n#define OUTPUT 0\n",
                  kIntroduction);
  for (const DrawPlan& plan : plans) {
    const std::string_view source = plan.shader.source;
    text += fmt::format("\n#if OUTPUT == {}\n{}{}#endif\n", plan.outputs[0], bindings_of(kernel, layout, plan),
                        source.substr(source.find('\n') + 1));
  }
  return text;
}

}  // namespace

PortableDraws make_portable(const ir::Kernel& kernel) {
  if (!texels::is_fixed(kernel.grid) || !std::ranges::all_of(kernel.inputs, texels::is_fixed, &ir::Input::shape))
    backend::decline("it needs fixed sizes, without dynamic_output or dynamic_arguments");
  // Sizes are for the program that runs the shader to check.
  const Abilities assumed{
      .max_texture_size = 16384, .texture_units = 32, .quirks = gpu::portable_quirks(gpu::Path::gles2)};
  const TextureLayout layout = likely_layout(kernel, std::vector(kernel.inputs.size(), TexelFormat::bytes), assumed);
  return {layout, plan_draws(kernel, layout, assumed)};
}

std::string expression_for(const Uniform& uniform) {
  if (uniform.source == Uniform::Source::constant) return literal_for(value_of(uniform, {}));
  // With fixed sizes, all other sources are constants in the shader.
  if (uniform.source != Uniform::Source::scalar) return "float(checking)";
  if (uniform.part == Uniform::Part::whole) return fmt::format("float(scalar{})", uniform.index);
  return fmt::format("float(std::uint32_t(scalar{}) {})", uniform.index,
                     uniform.part == Uniform::Part::high ? ">> 16" : "& 65535");
}

}  // namespace polykern::gles2

std::string polykern::backend::export_kernel(const ir::Kernel& kernel, std::string_view target) {
  if (kernel.outputs.empty() || changes_inputs(kernel)) decline("a fragment shader cannot change an argument");
  if (target == "essl100") return gles2::to_essl100(kernel);
  if (target == "standalone") return gles2::to_standalone(kernel);
  decline("gles2 does not export '{}'", target);
}
