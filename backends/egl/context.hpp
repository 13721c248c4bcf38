// A headless OpenGL ES context that any thread may use, beside the host program's own.
#pragma once

#include <glad/gles2.h>

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/egl/display.hpp"
#include "backends/egl/glx.hpp"

namespace polykern::egl {

/// A context's function table: `gl->BindTexture(...)`. Functions beyond the context's version are null.
using Functions = GladGLES2Context;

class Current;

/// Calls of GL's. It holds objects by their bare names, which is safe since deleting one runs all commands first.
using Command = std::function<void(const Current& gl)>;

/// The devices that give a context of this major version or later, hardware first. With none at all, it throws and says
/// why. The hardware alone may be none, and no software driver is loaded for it.
std::vector<backend::DeviceInfo> list_devices(int major_version, Devices wanted);

/// The host program's, or null for both.
struct Sharing {
  EGLDisplay display = nullptr;
  EGLContext context = nullptr;
};

/// Takes the options `egl_display` and `egl_context` out: both or neither, as decimal numbers. Throws for a bad value.
Sharing take_sharing(backend::Properties& options);

/// It has no config and no surface. Dithering is off, and rows of pixels are packed without padding.
///
/// Anyone who has its display can destroy it with `eglTerminate`, and the driver may then give the same handle to a
/// context of the host's. So the handle is never trusted. A fence, which is destroyed along with the context, shows
/// that without a touch of either. Since a fence's handle may come back too, the proof is a shader in the context,
/// whose text no other has.
class Context : public backend::Object {
 public:
  /// `index` counts in `list_devices`. With `sharing`, the host's display takes its place.
  Context(int major_version, std::uint32_t index, Sharing sharing = {});
  /// In the share group of `shared`, if that is given.
  Context(EGLDisplay display, int major_version, EGLContext shared = nullptr);
  ~Context() override;

  [[nodiscard]] const backend::DeviceInfo& info() const { return info_; }
  /// What the driver gave, which may be more than was asked for: 31 for ES 3.1.
  [[nodiscard]] int version() const { return version_; }
  [[nodiscard]] bool shares() const { return shares_; }
  /// Whether the driver must be assumed to have that quirk. `Current::check` may then take killed work for finished.
  [[nodiscard]] bool has_silent_resets() const { return silent_resets_; }

 private:
  friend class Commands;
  friend class Current;
  friend class Queue;

  /// Once this has returned, the destructor runs even if another constructor throws.
  Context(EGLDisplay display, EGLContext handle, bool shares) : display_(display), handle_(handle), shares_(shares) {}

  void leave_marks();
  [[nodiscard]] bool has_its_fence() const;
  /// For when its handle is current.
  [[nodiscard]] bool has_its_shader() const;
  /// Throws if it is known to be lost. It need not be current.
  void require_alive();
  /// Throws if that fails.
  void make_current();
  void run_recorded(const Current& gl);
  [[noreturn]] void give_up();
  void destroy();

  EGLDisplay display_;
  EGLContext handle_;
  bool shares_;
  bool robust_ = false;  ///< It has asked to be lost when the GPU is reset.
  bool silent_resets_ = true;
  Functions functions_{};
  backend::DeviceInfo info_;
  int version_ = 0;
  EGLSyncKHR fence_ = EGL_NO_SYNC_KHR;
  GLuint shader_ = 0;
  std::string shader_text_;
  bool terminated_ = false;
  std::vector<Command> recorded_;
  std::string failure_;  ///< Of a recorded command, which cannot be run again.
  int scopes_ = 0;       ///< The `Current` objects that hold `mutex_`.
  std::recursive_mutex mutex_;
};

/// While it lives, the thread has the OpenGL ES API bound, and the context that it had is set aside, whether that is
/// EGL's or GLX's. At the end it puts back the API, that context and its surfaces.
class SetAside {
 public:
  SetAside();
  SetAside(const SetAside&) = delete;
  SetAside& operator=(const SetAside&) = delete;
  ~SetAside();

 private:
  const Library& egl_ = library();
  EGLenum api_ = egl_.bound_api();
  EGLDisplay display_ = egl_.current_display();
  EGLSurface draw_ = egl_.current_surface(EGL_DRAW);
  EGLSurface read_ = egl_.current_surface(EGL_READ);
  EGLContext context_ = egl_.current_context();
  GlxBinding glx_;
};

/// Locks a context, makes it current on this thread, and runs the commands that were recorded for it. At the end it
/// lets the context go, which flushes it, and puts back the context and the API that were there. Scopes nest, and an
/// inner one on the same context costs little. It throws with POLYKERN_DEVICE_LOST if `eglTerminate` has destroyed the
/// context, or a recorded command has failed.
class Current {
 public:
  explicit Current(Context& context);
  ~Current() { --context_.scopes_; }

  const Functions* operator->() const { return &context_.functions_; }
  [[nodiscard]] Context& context() const { return context_; }

  /// Throws a `backend::Error` with the fitting status if GL has recorded an error. `doing` is like "drawing".
  void check(std::string_view doing) const;
  [[nodiscard]] GLint integer(GLenum name) const;
  [[nodiscard]] std::string_view text(GLenum name) const;

 private:
  Context& context_;
  std::scoped_lock<std::recursive_mutex> lock_;
  std::optional<SetAside> before_;  ///< Empty if the context was current already.
};

}  // namespace polykern::egl
