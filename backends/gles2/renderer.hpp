// What a device's buffers and programs draw with. Its context's lock guards it.
#pragma once

#include <map>
#include <memory>

#include "backends/egl/canvas.hpp"
#include "backends/gles2/abilities.hpp"

namespace polykern::gles2 {

struct Renderer {
  egl::Context& context;
  egl::Canvas canvas;
  Abilities abilities{};
  egl::Queue queue{context};
  /// Copy floats from RGBA8 to each float format. They are made on first need.
  std::map<texels::TexelFormat, std::unique_ptr<backend::Program>> decoders{};
};

}  // namespace polykern::gles2
