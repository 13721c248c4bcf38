#include "backends/gles2/texels/emulate/uniforms.hpp"

#include <algorithm>

namespace polykern::gles2::texels {

using namespace ir;

namespace {

double number_of(const Uniform& uniform, const Call& call) {
  using enum Uniform::Source;
  switch (uniform.source) {
    case constant: return uniform.value.real();
    case scalar: return Constant{uniform.value.type, call.scalars[uniform.index]}.real();
    case grid: return call.grid.at(uniform.axis);
    case cells: return 1.0 * call.grid[0] * call.grid[1] * call.grid[2];
    case length: return static_cast<double>(call.inputs[uniform.index].shape[uniform.axis]);
    case input_width: return call.inputs[uniform.index].width;
    case inverse_input_width: return 1.0 / call.inputs[uniform.index].width;
    case target_side: return call.target.at(uniform.axis);
    case checking: break;
  }
  return call.checking ? 1 : 0;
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

float value_of(const Uniform& uniform, const Call& call) {
  const double number = number_of(uniform, call);
  if (uniform.part == Uniform::Part::whole) return static_cast<float>(number);
  const auto bits = static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
  return static_cast<float>(uniform.part == Uniform::Part::high ? bits >> 16U : bits & 0xFFFFU);
}

}  // namespace polykern::gles2::texels
