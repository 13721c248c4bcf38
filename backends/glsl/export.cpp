#include "backends/glsl/export.hpp"

#include <fmt/format.h>

#include <span>

namespace polykern::glsl {
namespace {

using gpu::kStatusWords;
using gpu::ShaderParameter;

constexpr std::string_view kAxisNames = "xyz";

std::string sizes_of(std::span<const ir::Bounds> axes) {
  std::string text;
  for (const ir::Bounds axis : axes) text += axis.fixed() ? fmt::format("[{}]", axis.low) : "[n]";
  return text;
}

std::string meaning_of(const ShaderParameter& parameter, const ir::Kernel& kernel, const gpu::ComputeStep& step) {
  const auto [kind, index, part] = parameter;
  switch (kind) {
    case ShaderParameter::Kind::origin: return "0";
    case ShaderParameter::Kind::step: return "1";
    case ShaderParameter::Kind::one: return "0x3f800000";
    case ShaderParameter::Kind::grid: return fmt::format("the number of cells along {}", kAxisNames[index]);
    case ShaderParameter::Kind::length: return fmt::format("the size of input {} on its axis {}", index, part);
    default:
      if (index >= kernel.scalars.size()) return fmt::to_string(step.added_scalars[index - kernel.scalars.size()]);
      return fmt::format("the {}bits of scalar {} ({})", part == 0 ? "" : "high ", index,
                         name_of(kernel.scalars[index].type));
  }
}

std::string groups_along(std::size_t axis, const gpu::ComputeStep& step) {
  if (step.fixed_grid[axis] == 0) return fmt::format("ceil(cells along {} / {})", kAxisNames[axis], step.tile[axis]);
  return fmt::to_string((step.fixed_grid[axis] - 1) / step.tile[axis] + 1);
}

}  // namespace

std::string describe_input(const ir::Kernel& kernel, std::uint32_t input) {
  return fmt::format("input {}, {}{}", input, name_of(kernel.inputs[input].element),
                     sizes_of(kernel.inputs[input].shape));
}

std::string describe_output(const ir::Kernel& kernel, std::uint32_t output) {
  std::vector<ir::Bounds> axes(kernel.grid.rbegin(), kernel.grid.rend());
  for (const std::uint32_t size : kernel.outputs[output].cell_shape) axes.push_back(ir::Bounds::exactly(size));
  return fmt::format("output {}, {}{}", output, name_of(kernel.outputs[output].element), sizes_of(axes));
}

std::string instructions_for(const ir::Kernel& kernel, const gpu::ComputePlan& plan) {
  const gpu::ComputeStep& step = plan.steps.front();
  const gpu::ComputeShader& shader = step.shader;
  std::string text =
      "// A polykern kernel. Its inputs are the array arguments in order, and its scalars the others.\n"
      "// Bind these storage buffers. Each is row-major, and padded to whole 32-bit words.\n";
  std::size_t binding = 0;
  for (const std::uint32_t input : shader.inputs)
    text += fmt::format("//   {}: {}\n", binding++,
                        describe_input(kernel, input) + (shader.changes(input) ? ", which it changes" : ""));
  for (std::uint32_t output = 0; output < kernel.outputs.size(); ++output) {
    text += fmt::format("//   {}: {}\n", binding++, describe_output(kernel, output));
  }
  if (shader.has_control_buffer()) {
    text += fmt::format("//   {}: control, u32[{}], whose first {} words are 0\n", binding,
                        kStatusWords + shader.parameters.size() - shader.pushed, kStatusWords);
  }
  for (std::size_t index = 0; index < shader.parameters.size(); ++index) {
    const bool pushed = index < shader.pushed;
    text += fmt::format("// Set {}[{}] to {}.\n", pushed ? "pushed" : "control",
                        pushed ? index : kStatusWords + index - shader.pushed,
                        meaning_of(shader.parameters[index], kernel, step));
  }
  text += fmt::format("// Dispatch {} x {} x {} groups of {} x 1 x 1.\n", groups_along(0, step), groups_along(1, step),
                      groups_along(2, step), step.invocations);
  if (shader.may_fail)
    text += "// If control[1] is not 0 afterwards, a loop passed its limit; if control[3], a number grew too large.\n";
  if (plan.needs.i64) text += "// It needs 64-bit integers.\n";
  if (plan.needs.f64) text += "// It needs 64-bit floats.\n";
  return text;
}

std::string with_comment(std::string code, std::string_view comment) {
  return code.insert(code.starts_with("#version") ? code.find('\n') + 1 : 0, comment);
}

}  // namespace polykern::glsl
