// An emitter's GLSL as a linked GL program. The driver's binary is kept in the disk cache.
#pragma once

#include <string>

#include "backends/egl/objects.hpp"
#include "backends/gl/driver.hpp"
#include "backends/glsl/spirv.hpp"

namespace polykern::gl {

struct LinkedShader {
  egl::Name program{};
  GLint pushed = -1;  ///< The location of its push constants, if it has any.
  std::string essl{};
  bool from_cache = false;
};

/// Throws if the driver refuses it.
LinkedShader build_shader(Driver& driver, const std::string& source, glsl::Stage stage);

}  // namespace polykern::gl
