#include "backends/egl/glx.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <mutex>

namespace polykern::egl {
namespace {

using XErrorHandler = int (*)(void* display, void* event);

/// Declared here, so that the build needs no headers of X's.
struct Glx {
  void* (*current_context)();
  void* (*current_display)();
  std::uintptr_t (*current_draw)();
  std::uintptr_t (*current_read)();
  int (*make_current)(void* display, std::uintptr_t draw, std::uintptr_t read, void* context);
  int (*sync)(void* display, int discard);
  XErrorHandler (*set_error_handler)(XErrorHandler handler);
};

/// The global scope would not show a library that a toolkit has opened for itself. One that is found stays loaded.
bool find_glx(Glx& glx) {
  void* handle = dlopen("libGLX.so.0", RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) handle = dlopen("libGL.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    return function != nullptr;
  };
  return handle != nullptr && find(glx.current_context, "glXGetCurrentContext") &&
         find(glx.current_display, "glXGetCurrentDisplay") && find(glx.current_draw, "glXGetCurrentDrawable") &&
         find(glx.current_read, "glXGetCurrentReadDrawable") && find(glx.make_current, "glXMakeContextCurrent") &&
         find(glx.sync, "XSync") && find(glx.set_error_handler, "XSetErrorHandler");
}

std::uint64_t libraries_ever_loaded() {
  std::uint64_t count = 0;
  const auto read_first = [](dl_phdr_info* library, std::size_t /*size*/, void* into) {
    *static_cast<std::uint64_t*>(into) = library->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read_first, &count);
  return count;
}

/// Null unless the host has loaded GLX. A search in vain goes through the file system, so it is repeated only once
/// the process has loaded something more.
const Glx* hosts_glx() {
  thread_local Glx glx{};
  thread_local bool found = false;
  thread_local std::uint64_t searched_at = 0;
  if (found) return &glx;
  if (const std::uint64_t count = libraries_ever_loaded(); count != searched_at) {
    searched_at = count;
    found = find_glx(glx);
  }
  return found ? &glx : nullptr;
}

std::mutex trapping;
std::atomic<XErrorHandler> hosts_handler = nullptr;
thread_local bool* trapped_error = nullptr;

int trap_error(void* display, void* event) {
  if (trapped_error != nullptr) *trapped_error = true;
  const XErrorHandler other = trapped_error == nullptr ? hosts_handler.load() : nullptr;
  return other != nullptr ? other(display, event) : 0;
}

/// Says whether it worked. A context and its drawables may be destroyed while they are current, and naming them then
/// is an X error, on which Xlib ends the process. So this thread's errors are trapped, once the host has had its own.
bool bind_glx(const Glx& glx, const GlxBinding& binding) {
  glx.sync(binding.display, 0);
  const std::scoped_lock lock(trapping);
  bool failed = false;
  trapped_error = &failed;
  const XErrorHandler before = glx.set_error_handler(trap_error);
  if (before != trap_error) hosts_handler = before;
  const bool bound = glx.make_current(binding.display, binding.draw, binding.read, binding.context) != 0;
  glx.sync(binding.display, 0);
  glx.set_error_handler(before);
  trapped_error = nullptr;
  return bound && !failed;
}

}  // namespace

GlxBinding release_glx() noexcept {
  const Glx* glx = hosts_glx();
  if (glx == nullptr || glx->current_context() == nullptr) return {};
  const GlxBinding binding{glx->current_display(), glx->current_draw(), glx->current_read(), glx->current_context()};
  // Another thread has closed the display, and no call of GLX's can do without one.
  if (binding.display == nullptr) return {};
  bind_glx(*glx, {.display = binding.display});
  return binding;
}

void restore_glx(const GlxBinding& binding) noexcept {
  if (binding.context == nullptr) return;
  const Glx& glx = *hosts_glx();
  if (!bind_glx(glx, binding)) bind_glx(glx, {.display = binding.display, .context = binding.context});
}

}  // namespace polykern::egl
