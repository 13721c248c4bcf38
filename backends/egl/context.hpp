// A headless OpenGL ES context that any thread may use, beside the host program's own.
#pragma once

#include <glad/gles2.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/egl/display.hpp"

namespace polykern::egl {

/// A context's function table: `gl->BindTexture(...)`. Functions beyond the context's version are null.
using Functions = GladGLES2Context;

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
class Context : public backend::Object {
 public:
  /// `index` counts in `list_devices`. With `sharing`, the host's display takes its place.
  Context(int major_version, std::uint32_t index, Sharing sharing = {});
  /// In the share group of `shared`, if that is given.
  Context(EGLDisplay display, int major_version, EGLContext shared = nullptr);

  [[nodiscard]] const backend::DeviceInfo& info() const { return info_; }
  /// What the driver gave, which may be more than was asked for: 31 for ES 3.1.
  [[nodiscard]] int version() const { return version_; }
  [[nodiscard]] bool shares() const { return shares_; }
  /// Whether `Current::check` learns of a reset of the GPU. If it does not, work that was killed looks finished.
  [[nodiscard]] bool reports_resets() const { return reports_resets_; }

 private:
  friend class Current;

  EGLDisplay display_;
  bool shares_;
  bool reports_resets_ = false;
  std::shared_ptr<void> handle_;
  Functions functions_{};
  backend::DeviceInfo info_;
  int version_ = 0;
  std::recursive_mutex mutex_;
};

/// Locks a context and makes it current on this thread. At the end it lets the context go, which flushes it, and puts
/// back the context and the API that were there. Scopes nest, and an inner one on the same context costs little.
class Current {
 public:
  explicit Current(Context& context);
  ~Current();

  const Functions* operator->() const { return &context_.functions_; }
  [[nodiscard]] Context& context() const { return context_; }

  /// Throws a `backend::Error` with the fitting status if GL has recorded an error. `doing` is like "drawing".
  void check(std::string_view doing) const;
  [[nodiscard]] GLint integer(GLenum name) const;
  [[nodiscard]] std::string_view text(GLenum name) const;

 private:
  Context& context_;
  std::scoped_lock<std::recursive_mutex> lock_;
  struct {
    EGLenum api;
    EGLDisplay display;
    EGLSurface draw;
    EGLSurface read;
    EGLContext context;
  } before_{};
};

}  // namespace polykern::egl
