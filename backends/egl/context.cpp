#include "backends/egl/context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "backends/common/errors.hpp"
#include "backends/gpu/runtime/driver_loading.hpp"
#include "backends/gpu/runtime/limits.hpp"

namespace polykern::egl {
namespace {

struct FoundDevice {
  EGLDisplay display;
  backend::DeviceInfo info;
  std::size_t order;
};

polykern_device_kind kind_of(std::string_view vendor, std::string_view renderer) {
  const auto names = [&](std::string_view word) { return renderer.find(word) != std::string_view::npos; };
  constexpr std::array kSoftware{"llvmpipe", "softpipe", "SwiftShader", "Software"};
  if (std::ranges::any_of(kSoftware, names)) return POLYKERN_SOFTWARE_GPU;
  // GL has no query for this, and it only orders GPUs among themselves.
  const bool discrete = (vendor.starts_with("NVIDIA") && !names("Tegra")) || names("Radeon RX") || names("Radeon Pro");
  return discrete ? POLYKERN_DISCRETE_GPU : POLYKERN_INTEGRATED_GPU;
}

/// Any driver may accept the request to be told of resets, but only these are known to tell.
bool tells_of_resets(std::string_view vendor) {
  constexpr std::array kVendors{"NVIDIA", "AMD", "ATI", "Intel"};
  return std::ranges::any_of(kVendors, [&](const char* known) { return vendor.starts_with(known); });
}

/// Only a context tells a device's name and version, so each gets one for a moment, once.
const std::variant<backend::DeviceInfo, std::string>& info_or_problem(EGLDisplay display, int major_version) {
  static std::mutex mutex;
  static std::map<std::pair<EGLDisplay, int>, std::variant<backend::DeviceInfo, std::string>> known;
  const std::scoped_lock lock(mutex);
  const std::pair key(display, major_version);
  if (const auto entry = known.find(key); entry != known.end()) return entry->second;
  try {
    return known.emplace(key, Context(display, major_version).info()).first->second;
  } catch (const backend::Error& error) {
    return known.emplace(key, error.what()).first->second;
  }
}

/// Best first, so that the hardware has the same indices in both lists.
std::vector<FoundDevice> search(int major_version, Devices wanted) {
  if (wanted == Devices::hardware && !gpu::has_gpu()) return {};
  std::vector<FoundDevice> found;
  std::string reason = "EGL lists no device that works without a window";
  for (EGLDisplay display : headless_displays(wanted)) {
    const auto& outcome = info_or_problem(display, major_version);
    if (const auto* problem = std::get_if<std::string>(&outcome)) {
      reason = *problem;
    } else if (const auto& info = std::get<backend::DeviceInfo>(outcome);
               wanted == Devices::all || info.kind != POLYKERN_SOFTWARE_GPU) {
      found.push_back({display, info, found.size()});
    }
  }
  if (found.empty() && wanted == Devices::all) backend::decline("no OpenGL ES {} device: {}", major_version, reason);
  std::ranges::sort(found, {}, [](const FoundDevice& device) { return std::pair(device.info.kind, device.order); });
  return found;
}

EGLDisplay display_at(int major_version, std::uint32_t index) {
  for (const Devices wanted : {Devices::hardware, Devices::all}) {
    if (const std::vector<FoundDevice> found = search(major_version, wanted); index < found.size())
      return found[index].display;
  }
  backend::reject("there is no device {}", index);
}

EGLContext create_context(EGLDisplay display, int major_version, EGLContext shared) {
  const Library& egl = library();
  gpu::require_room_for_device();
  // The host's display is the host's to initialise. If it was terminated, the window system behind it may be gone too.
  if (shared == EGL_NO_CONTEXT && egl.initialize(display, nullptr, nullptr) != EGL_TRUE) fail("eglInitialize");
  const char* extensions = egl.query_string(display, EGL_EXTENSIONS);
  if (extensions == nullptr) backend::decline("the EGL display is not valid, or eglTerminate was called on it");
  for (const char* needed : {"EGL_KHR_no_config_context", "EGL_KHR_surfaceless_context"}) {
    if (!has_extension(extensions, needed)) backend::decline("the driver lacks {}", needed);
  }

  std::vector<EGLint> attributes{EGL_CONTEXT_CLIENT_VERSION, major_version};
  // Without this, a context whose GPU was reset goes on as if nothing had happened, with its textures spoilt.
  if (has_extension(extensions, "EGL_EXT_create_context_robustness")) {
    attributes.push_back(EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT);
    attributes.push_back(EGL_LOSE_CONTEXT_ON_RESET_EXT);
  }
  attributes.push_back(EGL_NONE);

  const EGLenum api = egl.bound_api();
  egl.bind_api(EGL_OPENGL_ES_API);
  EGLContext context = egl.create_context(display, EGL_NO_CONFIG_KHR, shared, attributes.data());
  if (context == EGL_NO_CONTEXT && shared != EGL_NO_CONTEXT) {
    // The contexts of a share group must all learn of a reset, or none.
    attributes = {EGL_CONTEXT_CLIENT_VERSION, major_version, EGL_NONE};
    context = egl.create_context(display, EGL_NO_CONFIG_KHR, shared, attributes.data());
  }
  const EGLint error = egl.error();
  egl.bind_api(api);
  if (context == EGL_NO_CONTEXT) backend::decline("eglCreateContext failed with EGL error {:#x}", error);
  return context;
}

}  // namespace

std::vector<backend::DeviceInfo> list_devices(int major_version, Devices wanted) {
  const std::vector<FoundDevice> devices = search(major_version, wanted);
  std::vector<backend::DeviceInfo> infos(devices.size());
  std::ranges::transform(devices, infos.begin(), &FoundDevice::info);
  return infos;
}

Sharing take_sharing(backend::Properties& options) {
  Sharing sharing;
  for (const auto& [name, text] : options) {
    if (name != "egl_display" && name != "egl_context") continue;
    const std::optional<std::uint64_t> number = gpu::whole_number(text);
    if (!number) backend::reject("the option '{}' takes a handle in decimal, not '{}'", name, text);
    (name == "egl_display" ? sharing.display : sharing.context) =
        std::bit_cast<void*>(static_cast<std::uintptr_t>(*number));
  }
  if ((sharing.display == nullptr) != (sharing.context == nullptr))
    backend::reject("the options egl_display and egl_context go together");
  std::erase_if(options,
                [](const auto& option) { return option.first == "egl_display" || option.first == "egl_context"; });
  return sharing;
}

Context::Context(int major_version, std::uint32_t index, Sharing sharing)
    : Context(sharing.display != nullptr ? sharing.display : display_at(major_version, index), major_version,
              sharing.context) {}

Context::Context(EGLDisplay display, int major_version, EGLContext shared)
    : Context(display, create_context(display, major_version, shared), shared != nullptr) {
  const Current gl(*this);
  const int loaded = gladLoadGLES2Context(&functions_, library().address_of);
  if (GLAD_VERSION_MAJOR(loaded) < major_version) backend::decline("the driver's context is of an earlier version");
  version_ = GLAD_VERSION_MAJOR(loaded) * 10 + GLAD_VERSION_MINOR(loaded);
  info_ = {.kind = kind_of(gl.text(GL_VENDOR), gl.text(GL_RENDERER)),
           .name = std::string(gl.text(GL_RENDERER)),
           .driver = std::string(gl.text(GL_VERSION))};
  robust_ = gl->GetGraphicsResetStatusKHR != nullptr &&
            gl.integer(GL_RESET_NOTIFICATION_STRATEGY_KHR) == GL_LOSE_CONTEXT_ON_RESET_KHR;
  silent_resets_ = info_.kind != POLYKERN_SOFTWARE_GPU && !(robust_ && tells_of_resets(gl.text(GL_VENDOR)));
  gl->Disable(GL_DITHER);
  gl->PixelStorei(GL_PACK_ALIGNMENT, 1);
  gl->PixelStorei(GL_UNPACK_ALIGNMENT, 1);
  leave_marks();
  gl.check("setting up a context");
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the library.
Context::~Context() {
  try {
    // While it is current, nobody else can be given its handle.
    const Current gl(*this);
    if (shader_ != 0) gl->DeleteShader(shader_);
    destroy();
  } catch (...) {
    if (!terminated_) destroy();
  }
}

void Context::leave_marks() {
  const Library& egl = library();
  if (has_extension(egl.query_string(display_, EGL_EXTENSIONS), "EGL_KHR_fence_sync"))
    fence_ = egl.create_sync(display_, EGL_SYNC_FENCE_KHR, nullptr);
  shader_text_ = fmt::format("// polykern's context {}", fmt::ptr(this));
  const char* text = shader_text_.c_str();
  shader_ = functions_.CreateShader(GL_VERTEX_SHADER);
  functions_.ShaderSource(shader_, 1, &text, nullptr);
}

bool Context::has_its_fence() const {
  EGLint type = EGL_NONE;
  return fence_ == EGL_NO_SYNC_KHR || library().query_sync(display_, fence_, EGL_SYNC_TYPE_KHR, &type) == EGL_TRUE;
}

bool Context::has_its_shader() const {
  if (shader_ == 0) return true;
  std::array<char, 64> text{};
  if (functions_.IsShader(shader_) == GL_TRUE) functions_.GetShaderSource(shader_, text.size(), nullptr, text.data());
  // After a reset a context answers nothing, and `Current::check` will say why.
  return text.data() == shader_text_ || (robust_ && functions_.GetError() == GL_CONTEXT_LOST_KHR);
}

void Context::require_alive() {
  if (terminated_ || !has_its_fence()) give_up();
  if (!failure_.empty()) throw backend::Error(POLYKERN_DEVICE_LOST, failure_);
}

void Context::run_recorded(const Current& gl) {
  try {
    for (const Command& command : std::exchange(recorded_, {})) command(gl);
    gl.check("running a kernel");
  } catch (const std::exception& error) {
    // Earlier calls were told that this work had started, so no later result could be trusted.
    failure_ = fmt::format("the driver refused earlier work: {}", error.what());
    throw backend::Error(POLYKERN_DEVICE_LOST, failure_);
  }
}

void Context::make_current() {
  const Library& egl = library();
  if (egl.make_current(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, handle_) == EGL_TRUE) {
    if (!has_its_shader()) give_up();
    return;
  }
  const EGLint error = egl.error();
  // The last says that another thread has the context current, which cannot be so of ours.
  constexpr std::array kNotOurs{EGL_NOT_INITIALIZED, EGL_BAD_DISPLAY, EGL_BAD_CONTEXT, EGL_BAD_ACCESS};
  if (shader_ != 0 && std::ranges::count(kNotOurs, error) > 0) give_up();
  if (error == EGL_SUCCESS) {
    backend::decline(
        "eglMakeCurrent failed without an error, as it does while another thread has a context whose driver has "
        "patched libglvnd; __GLVND_DISALLOW_PATCHING=1 prevents that");
  }
  fail("eglMakeCurrent", error);
}

void Context::give_up() {
  terminated_ = true;
  throw backend::Error(POLYKERN_DEVICE_LOST,
                       "the program or one of its libraries called eglTerminate, which destroyed polykern's GL "
                       "context and the tensors in it");
}

void Context::destroy() {
  if (fence_ != EGL_NO_SYNC_KHR) library().destroy_sync(display_, fence_);
  library().destroy_context(display_, handle_);
}

SetAside::SetAside() {
  // Two drivers know nothing of each other's contexts, so each is let go by itself. A GLX context beside an EGL one is
  // that on which ANGLE runs, and ANGLE's to switch.
  if (context_ != EGL_NO_CONTEXT) {
    egl_.make_current(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  } else {
    glx_ = release_glx();
  }
  egl_.bind_api(EGL_OPENGL_ES_API);
}

SetAside::~SetAside() {
  if (EGLDisplay ours = egl_.current_display(); ours != EGL_NO_DISPLAY)
    egl_.make_current(ours, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  egl_.bind_api(api_);
  if (context_ != EGL_NO_CONTEXT) egl_.make_current(display_, draw_, read_, context_);
  restore_glx(glx_);
}

Current::Current(Context& context) : context_(context), lock_(context.mutex_) {
  if (context.scopes_ == 0 || library().current_context() != context.handle_) {
    context.require_alive();
    before_.emplace();
    context.make_current();
  }
  if (!context.recorded_.empty()) context.run_recorded(*this);
  ++context.scopes_;
}

void Current::check(std::string_view doing) const {
  const Functions& gl = context_.functions_;
  const GLenum error = gl.GetError();
  const bool reset = gl.GetGraphicsResetStatusKHR != nullptr && gl.GetGraphicsResetStatusKHR() != GL_NO_ERROR;
  if (reset || error == GL_CONTEXT_LOST_KHR) {
    throw backend::Error(POLYKERN_DEVICE_LOST, fmt::format("the GL context was lost while {}", doing));
  }
  if (error == GL_NO_ERROR) return;
  // A driver may keep several errors, which must not be blamed on the next call.
  for (int flag = 0; flag < 8 && gl.GetError() != GL_NO_ERROR;) ++flag;
  if (error == GL_OUT_OF_MEMORY) {
    throw backend::Error(POLYKERN_OUT_OF_MEMORY, fmt::format("GL ran out of memory while {}", doing));
  }
  // The other errors are also how a driver says that it lacks a format or a size.
  backend::decline("GL error {:#x} while {}", error, doing);
}

GLint Current::integer(GLenum name) const {
  GLint value = 0;
  context_.functions_.GetIntegerv(name, &value);
  return value;
}

std::string_view Current::text(GLenum name) const {
  const GLubyte* value = context_.functions_.GetString(name);
  return value == nullptr ? "" : reinterpret_cast<const char*>(value);
}

}  // namespace polykern::egl
