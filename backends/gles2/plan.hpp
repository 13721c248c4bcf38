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

using texels::Format;

/// Throws as unsupported if the elements do not fit a texture.
egl::Extent extent_for(Format format, ir::Element element, std::uint64_t count, const Abilities& abilities);

/// A vector of floats, or any float that the kernel's hints ask for, goes to a float texture if the device has them.
Format format_of_output(const ir::Kernel& kernel, std::size_t output, const Abilities& abilities);

/// The float format that an input in RGBA8 is first decoded to, once, if the kernel's hints ask for that or it reads
/// the input many times. Otherwise `Format::bytes`.
Format format_of_input(const ir::Kernel& kernel, std::size_t input, const Abilities& abilities);

/// A kernel that copies a row of floats to a texture of this format.
ir::Kernel decoding_kernel(Format format);

/// All about a launch's textures that its shaders depend on.
struct Layout {
  std::vector<texels::Texture> inputs{};
  std::vector<texels::Texture> outputs{};

  bool operator==(const Layout&) const = default;
};

struct InputForm {
  Format format = Format::bytes;
  std::span<const std::int64_t> shape{};
};

Layout layout_for(const ir::Kernel& kernel, const std::array<std::int32_t, 3>& grid, std::span<const InputForm> inputs,
                  const Abilities& abilities);
/// That of the smallest launch, with inputs of these formats.
Layout likely_layout(const ir::Kernel& kernel, std::span<const Format> formats, const Abilities& abilities);

struct Pass {
  std::vector<std::uint32_t> outputs{};
  EsslShader shader{};
  texels::Uniforms uniforms{};
  bool may_fail = false;
};

/// Throws as unsupported, with the reason, for a kernel that the device cannot run.
std::vector<Pass> make_plan(const ir::Kernel& kernel, const Layout& layout, const Abilities& abilities);

/// A line for the log.
std::string describe(std::span<const Pass> passes, const Layout& layout);

}  // namespace polykern::gles2
