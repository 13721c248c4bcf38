#include "backends/egl/display.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <string>

#include "backends/common/errors.hpp"
#include "backends/gpu/runtime/driver_loading.hpp"

namespace polykern::egl {
namespace {

Library open_library() {
  gpu::prepare_to_load_drivers();
  void* handle = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) backend::decline("no EGL library: {}", dlerror());
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) backend::decline("libEGL has no {}", name);
  };
  Library egl{};
  find(egl.bind_api, "eglBindAPI");
  find(egl.create_context, "eglCreateContext");
  find(egl.destroy_context, "eglDestroyContext");
  find(egl.current_context, "eglGetCurrentContext");
  find(egl.current_display, "eglGetCurrentDisplay");
  find(egl.current_surface, "eglGetCurrentSurface");
  find(egl.error, "eglGetError");
  find(egl.address_of, "eglGetProcAddress");
  find(egl.initialize, "eglInitialize");
  find(egl.make_current, "eglMakeCurrent");
  find(egl.bound_api, "eglQueryAPI");
  find(egl.query_string, "eglQueryString");
  find(egl.wait_client, "eglWaitClient");
  egl.create_sync = reinterpret_cast<PFNEGLCREATESYNCKHRPROC>(egl.address_of("eglCreateSyncKHR"));
  egl.destroy_sync = reinterpret_cast<PFNEGLDESTROYSYNCKHRPROC>(egl.address_of("eglDestroySyncKHR"));
  egl.query_sync = reinterpret_cast<PFNEGLGETSYNCATTRIBKHRPROC>(egl.address_of("eglGetSyncAttribKHR"));
  return egl;
}

std::vector<EGLDeviceEXT> devices() {
  const auto query = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(library().address_of("eglQueryDevicesEXT"));
  EGLint count = 0;
  if (query == nullptr || query(0, nullptr, &count) != EGL_TRUE || count <= 0) return {};
  std::vector<EGLDeviceEXT> found(static_cast<std::size_t>(count));
  if (query(count, found.data(), &count) != EGL_TRUE) return {};
  found.resize(static_cast<std::size_t>(count));
  return found;
}

bool is_software(EGLDeviceEXT device) {
  const auto query = reinterpret_cast<PFNEGLQUERYDEVICESTRINGEXTPROC>(library().address_of("eglQueryDeviceStringEXT"));
  return query != nullptr && has_extension(query(device, EGL_EXTENSIONS), "EGL_MESA_device_software");
}

/// A process has one display for each platform, device and list of attributes, and nearly everyone passes no list.
/// NVIDIA's driver offers a display that counts its users. It does not show that in the client extensions, so it is
/// simply asked. Mesa takes no attribute here, but tells an empty list from none. ANGLE gives everyone the same
/// display, which is left so: two of its displays would share one table of Vulkan's functions, even on different
/// drivers.
EGLDisplay own_display(EGLenum platform, void* device) {
  const auto display_of =
      reinterpret_cast<PFNEGLGETPLATFORMDISPLAYEXTPROC>(library().address_of("eglGetPlatformDisplayEXT"));
  constexpr std::array<EGLint, 3> kCounted{EGL_TRACK_REFERENCES_KHR, EGL_TRUE, EGL_NONE};
  constexpr EGLint kEmpty = EGL_NONE;
  EGLDisplay counted = display_of(platform, device, kCounted.data());
  return counted != EGL_NO_DISPLAY ? counted : display_of(platform, device, &kEmpty);
}

}  // namespace

const Library& library() {
  static Library only = open_library();  // Not const, so that a test may stand in for a driver.
  return only;
}

void fail(std::string_view call, EGLint code) {
  polykern_status status = POLYKERN_UNSUPPORTED;
  if (code == EGL_BAD_ALLOC) status = POLYKERN_OUT_OF_MEMORY;
  if (code == EGL_CONTEXT_LOST) status = POLYKERN_DEVICE_LOST;
  throw backend::Error(status, fmt::format("{} failed with EGL error {:#x}", call, code));
}

bool has_extension(const char* list, std::string_view name) {
  return list != nullptr && fmt::format(" {} ", list).find(fmt::format(" {} ", name)) != std::string::npos;
}

std::vector<EGLDisplay> headless_displays(Devices wanted) {
  const char* extensions = library().query_string(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  if (!has_extension(extensions, "EGL_EXT_platform_base")) return {};

  std::vector<EGLDisplay> displays;
  bool any = false;
  if (has_extension(extensions, "EGL_EXT_platform_device")) {
    for (EGLDeviceEXT device : devices()) {
      EGLDisplay display = own_display(EGL_PLATFORM_DEVICE_EXT, device);
      if (display == EGL_NO_DISPLAY) continue;
      any = true;
      if (wanted == Devices::all || !is_software(device)) displays.push_back(display);
    }
  }
  if (!any && has_extension(extensions, "EGL_MESA_platform_surfaceless")) {
    displays.push_back(own_display(EGL_PLATFORM_SURFACELESS_MESA, nullptr));
  }
  return displays;
}

}  // namespace polykern::egl
