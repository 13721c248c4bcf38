// The host program's GLX context, beside which a thread cannot have an EGL one. Nothing here loads GLX or Xlib.
#pragma once

#include <cstdint>

namespace polykern::egl {

/// What `glXMakeContextCurrent` takes.
struct GlxBinding {
  void* display = nullptr;
  std::uintptr_t draw = 0;
  std::uintptr_t read = 0;
  void* context = nullptr;
};

/// Lets go of this thread's GLX context, and gives what was current. The context is null if there was none.
GlxBinding release_glx() noexcept;

/// Makes that current again, on the same thread. If the host has destroyed a drawable since it made the context
/// current, the context comes back without drawables. If it has destroyed the context, none comes back.
void restore_glx(const GlxBinding& binding) noexcept;

}  // namespace polykern::egl
