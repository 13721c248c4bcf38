// Prints a legalised kernel as a fragment shader in strict ESSL 1.00, an instruction a line.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::gles2 {

struct EsslShader {
  std::string source{};
  /// The kernel's scalars that it uses, as they lie in `uniform vec4 scalars[]`.
  std::vector<std::uint32_t> scalars{};
  /// The inputs that it reads. Input n is `uniform sampler2D tensorN`. If its size is not fixed, `uniform vec2 pitchN`
  /// takes the inverses of its width and height.
  std::vector<std::uint32_t> inputs{};

  [[nodiscard]] std::size_t scalar_vectors() const { return (scalars.size() + 3) / 4; }
};

/// For a kernel from `texels::legalize`. With several outputs, the shader needs an extension for draw buffers.
EsslShader emit_shader(const ir::Kernel& kernel);

}  // namespace polykern::gles2
