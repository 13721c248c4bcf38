// libEGL, and the displays that it offers without a window system.
#pragma once

#define EGL_NO_PLATFORM_SPECIFIC_TYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace polykern::egl {

/// glad's loader is not used for these: it would open the default display, which may be a window system's.
struct Library {
  PFNEGLBINDAPIPROC bind_api;
  PFNEGLCREATECONTEXTPROC create_context;
  PFNEGLDESTROYCONTEXTPROC destroy_context;
  PFNEGLGETCURRENTCONTEXTPROC current_context;
  PFNEGLGETCURRENTDISPLAYPROC current_display;
  PFNEGLGETCURRENTSURFACEPROC current_surface;
  PFNEGLGETERRORPROC error;
  PFNEGLGETPROCADDRESSPROC address_of;
  PFNEGLINITIALIZEPROC initialize;
  PFNEGLMAKECURRENTPROC make_current;
  PFNEGLQUERYAPIPROC bound_api;
  PFNEGLQUERYSTRINGPROC query_string;
  PFNEGLWAITCLIENTPROC wait_client;
  // These are for displays with EGL_KHR_fence_sync.
  PFNEGLCREATESYNCKHRPROC create_sync;
  PFNEGLDESTROYSYNCKHRPROC destroy_sync;
  PFNEGLGETSYNCATTRIBKHRPROC query_sync;
};

/// Opened on first use, and never closed. Throws if the machine has none.
const Library& library();

/// Throws a `backend::Error` for an EGL error.
[[noreturn]] void fail(std::string_view call, EGLint code = library().error());

/// Whether a list of names, as EGL gives them, holds this one. The list may be null.
bool has_extension(const char* list, std::string_view name);

/// `hardware` leaves out those that say that they are software, which they do before their driver is loaded.
enum class Devices : std::uint8_t { all, hardware };

/// One for each EGL device, or else the surfaceless one. They are not initialised yet. Where the driver allows it, they
/// are not the ones that other libraries get, whose `eglTerminate` then does no harm. Nothing may ever terminate them,
/// because that is not certain.
std::vector<EGLDisplay> headless_displays(Devices wanted = Devices::all);

}  // namespace polykern::egl
