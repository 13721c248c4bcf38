// From a cell kernel to the shaders and draws that compute it. No GL call is made here.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/egl/fold.hpp"
#include "backends/gles2/abilities.hpp"
#include "backends/gles2/shader.hpp"
#include "backends/gles2/texels/emulate/uniforms.hpp"

namespace polykern::gles2 {

using texels::TexelFormat;

double most_elements(std::span<const ir::Bounds> shape);

/// Throws as unsupported if the elements do not fit a texture.
egl::Extent2D extent_for(TexelFormat format, ir::Element element, std::uint64_t count, const Abilities& abilities);

/// The float format that an input in RGBA8 is first decoded to, once, if the kernel's hints ask for that or it reads
/// the input many times. Otherwise `TexelFormat::bytes`.
TexelFormat format_of_input(const ir::Kernel& kernel, std::size_t input, const Abilities& abilities);

/// A kernel that copies a row of floats to a texture of this format.
ir::Kernel decoding_kernel(TexelFormat format);

/// All about a launch's textures that its shaders depend on.
struct TextureLayout {
  std::vector<texels::TextureShape> inputs{};
  std::vector<texels::TextureShape> outputs{};

  bool operator==(const TextureLayout&) const = default;
};

/// An input as one launch has it.
struct InputForm {
  TexelFormat format = TexelFormat::bytes;
  std::span<const std::int64_t> shape{};
};

TextureLayout layout_for(const ir::Kernel& kernel, const std::array<std::int32_t, 3>& grid,
                         std::span<const InputForm> inputs, const Abilities& abilities);
/// That of the smallest launch, with inputs of these formats.
TextureLayout likely_layout(const ir::Kernel& kernel, std::span<const TexelFormat> formats, const Abilities& abilities);

/// One draw, which fills some of the kernel's outputs.
struct DrawPlan {
  std::vector<std::uint32_t> outputs{};
  EsslShader shader{};
  texels::Uniforms uniforms{};  ///< Those that the shader uses, as they lie in `uniform vec4 scalars[]`.
  bool may_fail = false;
  double instructions = 0;  ///< The most that a fragment runs.
};

/// Throws as unsupported, with the reason, for a kernel that the device cannot run.
std::vector<DrawPlan> plan_draws(const ir::Kernel& kernel, const TextureLayout& layout, const Abilities& abilities);

/// A line for the log.
std::string describe(std::span<const DrawPlan> plans, const TextureLayout& layout);

}  // namespace polykern::gles2
