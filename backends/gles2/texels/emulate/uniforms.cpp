#include "backends/gles2/texels/emulate/uniforms.hpp"

#include <algorithm>

namespace polykern::gles2::texels {

using namespace ir;

namespace {

double number_of(const Uniform& uniform, const UniformSources& sources) {
  using enum Uniform::Source;
  switch (uniform.source) {
    case constant: return uniform.value.real();
    case scalar: return Constant{uniform.value.type, sources.scalars[uniform.index]}.real();
    case grid: return sources.grid.at(uniform.axis);
    case cells: return 1.0 * sources.grid[0] * sources.grid[1] * sources.grid[2];
    case length: return static_cast<double>(sources.inputs[uniform.index].shape[uniform.axis]);
    case input_width: return sources.inputs[uniform.index].width;
    case inverse_input_width: return 1.0 / sources.inputs[uniform.index].width;
    case target_side: return sources.target.at(uniform.axis);
    case checking: break;
  }
  return sources.checking ? 1 : 0;
}

}  // namespace

Uniforms uniforms_of(const Kernel& kernel) {
  Uniforms uniforms;
  for (std::uint32_t index = 0; index < kernel.scalars.size(); ++index) {
    uniforms.push_back({.source = Uniform::Source::scalar, .index = index, .value = {kernel.scalars[index].type}});
  }
  return uniforms;
}

Value read_uniform(Builder& builder, Uniforms& uniforms, const Uniform& uniform, Scalar declared) {
  if (is_integer(declared.type) && declared.bounds.fixed()) {
    return builder.constant(Constant::of_integer(declared.type, declared.bounds.low));
  }
  const auto index = static_cast<std::uint32_t>(std::ranges::find(uniforms, uniform) - uniforms.begin());
  if (index == uniforms.size()) {
    uniforms.push_back(uniform);
    builder.outline().scalars.push_back(declared);
  }
  return builder.scalar(index);
}

float value_of(const Uniform& uniform, const UniformSources& sources) {
  const double number = number_of(uniform, sources);
  if (uniform.part == Uniform::Part::whole) return static_cast<float>(number);
  const auto bits = static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
  return static_cast<float>(uniform.part == Uniform::Part::high ? bits >> 16U : bits & 0xFFFFU);
}

}  // namespace polykern::gles2::texels
