#include "tests/backends/egl/host.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace polykern::egl {
namespace {

constexpr auto kDoubling = "a => 2 * a[this.thread.x]";
using Exported = bool (*)(const float* input, float* output);

Exported build_export() {
  const std::string stem = fmt::format("{}polykern-standalone-{}", testing::TempDir(), getpid());
  std::ofstream(stem + ".cpp")
      << Device({.backend = "reference"}).kernel(kDoubling).export_code("standalone", {kDoubled})
      << "extern \"C\" bool run(const float* in, float* out) { return polykern_kernel(in, out); }";
  const std::string command =
      fmt::format("'{0}' -std=c++17 -shared -fPIC '{1}.cpp' -o '{1}.so' -lEGL -lGLESv2", CXX_COMPILER, stem);
  // NOLINTNEXTLINE(bugprone-command-processor): the words are the build's own.
  void* handle = std::system(command.c_str()) == 0 ? dlopen((stem + ".so").c_str(), RTLD_NOW) : nullptr;
  for (const char* ending : {".cpp", ".so"}) std::filesystem::remove(stem + ending);
  if (handle == nullptr) throw std::runtime_error("the export cannot be compiled and loaded");
  return reinterpret_cast<Exported>(dlsym(handle, "run"));
}

}  // namespace

Tensor doubled(const Device& device) { return device.kernel(kDoubling)(Floats{1, 2, 3}); }

Floats doubled_by_export() {
  static const Exported kRun = build_export();
  Floats output(3);
  EXPECT_TRUE(kRun(Floats{1, 2, 3}.data(), output.data()));
  return output;
}

EGLDisplay common_display() {
  const auto query = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(library().address_of("eglQueryDevicesEXT"));
  EGLDeviceEXT device = nullptr;
  EGLint count = 0;
  if (query != nullptr) query(1, &device, &count);
  const EGLenum platform = count > 0 ? EGL_PLATFORM_DEVICE_EXT : EGL_PLATFORM_SURFACELESS_MESA;
  EGLDisplay display = EGL_CALL(eglGetPlatformDisplay)(platform, device, nullptr);
  EXPECT_TRUE(library().initialize(display, nullptr, nullptr));
  return display;
}

EGLContext make_hosts_context(EGLDisplay display) {
  constexpr std::array<EGLint, 3> kAttributes{EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
  EGLContext context = library().create_context(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, kAttributes.data());
  EXPECT_NE(context, EGL_NO_CONTEXT);
  return context;
}

void expect_undisturbed(const Graphics& graphics, const std::function<void()>& work) {
  using Pixels = std::array<std::uint8_t, 8>;
  graphics.bind(1, 1);
  Functions gl{};
  ASSERT_NE(gladLoadGLES2Context(&gl, graphics.address_of), 0);
  const auto pixels = [&] {
    Pixels found{};
    gl.ReadPixels(0, 0, 2, 1, GL_RGBA, GL_UNSIGNED_BYTE, found.data());
    return found;
  };
  gl.ClearColor(0, 1, 0, 1);
  gl.Clear(GL_COLOR_BUFFER_BIT);
  graphics.bind(0, 1);
  gl.ClearColor(1, 0, 0, 1);
  gl.Clear(GL_COLOR_BUFFER_BIT);
  const Pixels green{0, 255, 0, 255, 0, 255, 0, 255};
  ASSERT_EQ(pixels(), green);
  gl.ClearColor(0, 0, 1, 1);
  gl.Scissor(1, 0, 1, 1);
  gl.Enable(GL_SCISSOR_TEST);
  gl.Viewport(3, 4, 5, 6);
  gl.Enable(0);  // An error that the host has yet to ask for.

  work();

  ASSERT_TRUE(graphics.is_bound(0, 1));
  EXPECT_EQ(gl.GetError(), GL_INVALID_ENUM);
  std::array<GLint, 4> viewport{};
  gl.GetIntegerv(GL_VIEWPORT, viewport.data());
  EXPECT_EQ(viewport, (std::array{3, 4, 5, 6}));
  gl.Clear(GL_COLOR_BUFFER_BIT);
  EXPECT_EQ(pixels(), green);
  graphics.bind(0, 0);
  EXPECT_EQ(pixels(), (Pixels{255, 0, 0, 255, 0, 0, 255, 255}));
  gl.Disable(GL_SCISSOR_TEST);
  EXPECT_EQ(gl.GetError(), GL_NO_ERROR);
}

}  // namespace polykern::egl
