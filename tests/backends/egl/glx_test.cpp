// Calls from a thread that has a GLX context current, on an X server that the test starts.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "tests/backends/egl/host.hpp"

namespace polykern::egl {
namespace {

using XId = std::uintptr_t;

/// Calls GLX or Xlib, which are opened late and out of the global scope, as toolkits do it. Their headers would clash
/// with GoogleTest's and glad's.
template <typename Result = int, typename... Values>
Result x_call(const char* name, Values... values) {
  static void* const kLibrary = dlopen("libGLX.so.0", RTLD_NOW | RTLD_LOCAL);
  void* function = dlsym(kLibrary, name);
  if (function == nullptr) throw std::runtime_error(std::string("libGLX.so.0 is missing, or lacks ") + name);
  return reinterpret_cast<Result (*)(Values...)>(function)(values...);
}

class Glx : public testing::Test {
 protected:
  /// Xvfb takes a free display, and writes its number once it is ready. It ends when its last client has gone.
  static void SetUpTestSuite() {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const std::string writing_end = std::to_string(ends[1]);
    const std::array<const char*, 10> words{"Xvfb",      "-displayfd", writing_end.c_str(), "-screen", "0", "16x16x24",
                                            "-nolisten", "tcp",        "-terminate"};
    ASSERT_EQ(posix_spawnp(&server, "Xvfb", nullptr, nullptr, const_cast<char* const*>(words.data()), environ), 0)
        << "Xvfb is not installed";
    close(ends[1]);
    for (char digit = 0; read(ends[0], &digit, 1) == 1 && digit != '\n';) name += digit;
    close(ends[0]);
    ASSERT_FALSE(name.empty()) << "Xvfb did not start";
  }

  static void TearDownTestSuite() {
    if (display != nullptr) x_call("XCloseDisplay", display);
    if (server != 0 && kill(server, SIGTERM) == 0) waitpid(server, nullptr, 0);
    display = nullptr;
    name.clear();
  }

  void TearDown() override {
    if (context_ != nullptr) x_call("glXMakeContextCurrent", display, XId{0}, XId{0}, nullptr);
  }

  /// Makes a context and two double-buffered windows.
  Graphics start() {
    if (display == nullptr && !name.empty()) display = x_call<void*>("XOpenDisplay", (":" + name).c_str());
    if (display == nullptr) throw std::runtime_error("the X server cannot be reached");
    constexpr int kDoubleBuffer = 5;
    constexpr int kRedSize = 8;
    constexpr int kVisualId = 0x800B;
    constexpr int kRgbaType = 0x8014;
    const auto root = x_call<XId>("XDefaultRootWindow", display);
    const auto visual = x_call<XId>("XVisualIDFromVisual", x_call<void*>("XDefaultVisual", display, 0));
    int count = 0;
    void** configs =
        x_call<void**>("glXChooseFBConfig", display, 0, std::array{kDoubleBuffer, 1, kRedSize, 8, 0}.data(), &count);
    for (void* config : std::span(configs, static_cast<std::size_t>(count))) {
      int its_visual = 0;
      x_call("glXGetFBConfigAttrib", display, config, kVisualId, &its_visual);
      if (std::cmp_equal(its_visual, visual))
        context_ = x_call<void*>("glXCreateNewContext", display, config, kRgbaType, nullptr, 1);
    }
    x_call("XFree", configs);
    if (context_ == nullptr) throw std::runtime_error("GLX gives no context for the default visual");
    for (XId& window : windows_)
      window = x_call<XId>("XCreateSimpleWindow", display, root, 0, 0, 2, 1, 0, XId{0}, XId{0});
    return {.address_of = [](const char* function) { return x_call<GLADapiproc>("glXGetProcAddress", function); },
            .bind =
                [this](std::size_t draw, std::size_t read) {
                  ASSERT_TRUE(x_call("glXMakeContextCurrent", display, windows_[draw], windows_[read], context_));
                },
            .is_bound =
                [this](std::size_t draw, std::size_t read) {
                  return x_call<void*>("glXGetCurrentContext") == context_ &&
                         x_call<XId>("glXGetCurrentDrawable") == windows_[draw] &&
                         x_call<XId>("glXGetCurrentReadDrawable") == windows_[read];
                }};
  }

  static inline pid_t server = 0;
  static inline std::string name;
  static inline void* display = nullptr;
  void* context_ = nullptr;
  std::array<XId, 2> windows_{};
};

TEST_F(Glx, EveryCallWorksAndTheHostDrawsOn) {
  const auto is_loaded = [] { return dlopen("libGLX.so.0", RTLD_LAZY | RTLD_NOLOAD) != nullptr; };
  const bool was_loaded = is_loaded();
  std::optional<Tensor> earlier = doubled(Device({.backend = "gl"}));
  EXPECT_EQ(is_loaded(), was_loaded);

  expect_undisturbed(start(), [&] {
    EXPECT_EQ(earlier->to_vector<float>(), kDoubled);
    EXPECT_EQ(doubled(Device({.backend = "gl"})).to_vector<float>(), kDoubled);
    earlier.reset();
    EXPECT_FALSE(list_devices(2, Devices::all).empty());
    EXPECT_EQ(doubled(Device({.backend = "gles2"})).to_vector<float>(), kDoubled);
  });
}

TEST_F(Glx, TheStandaloneExportWorksAndTheHostDrawsOn) {
  expect_undisturbed(start(), [] {
    for (int call = 0; call < 2; ++call) EXPECT_EQ(doubled_by_export(), kDoubled);
  });
}

TEST_F(Glx, WhatTheHostDestroyedWhileItWasCurrentDoesNotEndTheProcess) {
  Context ours(2, 0);
  start().bind(0, 0);
  x_call("XDestroyWindow", display, windows_[0]);
  EXPECT_FALSE(Current(ours).text(GL_VERSION).empty());
  EXPECT_EQ(x_call<void*>("glXGetCurrentContext"), context_);

  x_call("glXDestroyContext", display, context_);
  EXPECT_FALSE(Current(ours).text(GL_VERSION).empty());
  x_call("XSync", display, 0);
}

}  // namespace
}  // namespace polykern::egl
