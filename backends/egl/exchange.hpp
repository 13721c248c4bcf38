// Carries tensors to and from the textures of a context that shares its objects with ours.
#pragma once

#include "backends/egl/context.hpp"

namespace polykern::egl {

/// Where a tensor's bytes are. With a buffer object that holds them as they are, they need not leave the device.
struct TensorBytes {
  backend::Buffer& buffer;
  GLuint buffer_object = 0;
};

/// As polykern/plugin.h says. The calling thread must not hold a `Current` yet.
void read_texture(Context& context, const polykern_texture& texture, TensorBytes into);
GLuint write_texture(Context& context, const polykern_texture& texture, TensorBytes from);

}  // namespace polykern::egl
