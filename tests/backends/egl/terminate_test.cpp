// What happens to polykern's contexts when someone else calls eglTerminate.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <optional>

#include "tests/backends/egl/host.hpp"

namespace polykern::egl {
namespace {

template <typename Thrown>
auto names_the_cause() {
  return testing::ThrowsMessage<Thrown>(testing::HasSubstr("called eglTerminate"));
}

/// As a library does that happens to have polykern's display. One that counts its users takes many calls.
EGLDisplay terminate_and_initialize_ours() {
  EGLDisplay display = headless_displays().at(0);
  for (int call = 0; call < 10'000 && library().query_string(display, EGL_VENDOR) != nullptr; ++call)
    EGL_CALL(eglTerminate)(display);
  EXPECT_TRUE(library().initialize(display, nullptr, nullptr));
  return display;
}

EGLContext handle_of(Context& context) {
  const Current gl(context);
  return library().current_context();
}

/// While it lives, `handle` stands for `heir`. A driver does that only when its allocator happens to return the
/// address.
class ReusedHandle {
 public:
  ReusedHandle(EGLContext handle, EGLContext heir) {
    state = {.real = library(), .handle = handle, .heir = heir, .used = false};
    table().current_context = [] {
      EGLContext current = state.real.current_context();
      return current == state.heir ? state.handle : current;
    };
    table().make_current = [](EGLDisplay display, EGLSurface draw, EGLSurface read, EGLContext context) {
      return state.real.make_current(display, draw, read, use(context));
    };
    table().destroy_context = [](EGLDisplay display, EGLContext context) {
      return state.real.destroy_context(display, use(context));
    };
  }
  ReusedHandle(const ReusedHandle&) = delete;
  ReusedHandle& operator=(const ReusedHandle&) = delete;
  ~ReusedHandle() { table() = state.real; }

  static bool was_used() { return state.used; }

 private:
  struct State {
    Library real;
    EGLContext handle;
    EGLContext heir;
    bool used;
  };

  static Library& table() { return const_cast<Library&>(library()); }
  static EGLContext use(EGLContext context) {
    state.used = state.used || context == state.handle;
    return context == state.handle ? state.heir : context;
  }

  static inline State state{};
};

bool make_current(EGLDisplay display, EGLContext context) {
  return library().make_current(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_TRUE;
}

TEST(Terminate, TensorsOutliveAnotherLibrarysDisplay) {
  const std::array devices{Device({.backend = "gl"}), Device({.backend = "gles2"})};
  const std::array results{doubled(devices[0]), doubled(devices[1])};
  const bool is_angle = list_devices(2, Devices::all).at(0).name.starts_with("ANGLE");

  EGLDisplay display = common_display();
  ASSERT_TRUE(make_current(display, make_hosts_context(display)));
  ASSERT_TRUE(make_current(display, EGL_NO_CONTEXT));
  ASSERT_TRUE(EGL_CALL(eglTerminate)(display));

  for (std::size_t index = 0; index < devices.size(); ++index) {
    if (is_angle) {
      EXPECT_THAT([&] { return results[index].to_vector<float>(); }, names_the_cause<Error>());
    } else {
      EXPECT_EQ(results[index].to_vector<float>(), kDoubled);
      EXPECT_EQ(doubled(devices[index]).to_vector<float>(), kDoubled);
    }
  }
}

TEST(Terminate, ALostTensorSaysWhyAndANewDeviceStartsAfresh) {
  const Device device({.backend = "gles2"});
  const Tensor result = doubled(device);
  terminate_and_initialize_ours();
  // The new context has objects with the same names as the lost ones.
  const Tensor again = doubled(Device({.backend = "gles2"}));
  EXPECT_THAT([&] { return result.to_vector<float>(); }, names_the_cause<Error>());
  EXPECT_THAT([&] { return doubled(device); }, names_the_cause<DeclinedError>());
  EXPECT_EQ(again.to_vector<float>(), kDoubled);
}

TEST(Terminate, CallsGoToTheNextBackendOnceTheHostsOwnDisplayIsGone) {
  EGLDisplay display = common_display();
  const Device device({.backend = "gl,gles2,reference", .egl = {display, make_hosts_context(display)}});
  const Tensor result = doubled(device);
  ASSERT_TRUE(EGL_CALL(eglTerminate)(display));
  EXPECT_EQ(doubled(device).to_vector<float>(), kDoubled);
  EXPECT_THAT([&] { return result.to_vector<float>(); }, names_the_cause<Error>());
  EXPECT_EQ(library().query_string(display, EGL_VENDOR), nullptr) << "polykern initialised the host's display";
}

/// Has the host's next context inherit the handle of ours, and be current. Says whether polykern named the handle.
bool touches_heir(bool fence_is_gone, bool used_before_its_end) {
  EGLDisplay display = headless_displays().at(0);
  std::optional<Context> ours(std::in_place, display, 2);
  EGLContext handle = handle_of(*ours);
  // A fence whose handle has come back too looks like one that was never destroyed.
  if (fence_is_gone) {
    terminate_and_initialize_ours();
  } else {
    library().destroy_context(display, handle);
  }
  EGLContext hosts = make_hosts_context(display);
  EXPECT_TRUE(make_current(display, hosts));
  {
    const ReusedHandle reused(handle, hosts);
    if (used_before_its_end) {
      EXPECT_THAT([&] { const Current gl(*ours); }, names_the_cause<backend::Error>());
    }
    ours.reset();
  }
  EXPECT_EQ(library().current_context(), hosts);
  EXPECT_TRUE(make_current(display, EGL_NO_CONTEXT));
  EXPECT_TRUE(library().destroy_context(display, hosts)) << "polykern destroyed the host's context";
  return ReusedHandle::was_used();
}

TEST(Terminate, AContextThatInheritsOurHandleIsLeftAlone) {
  for (const bool used_before_its_end : {true, false}) {
    EXPECT_FALSE(touches_heir(true, used_before_its_end));
    EXPECT_TRUE(touches_heir(false, used_before_its_end));
  }
}

TEST(Standalone, GoesOnAfterItsDisplayWasTerminated) {
  EXPECT_EQ(doubled_by_export(), kDoubled);
  EGL_CALL(eglTerminate)(common_display());
  EXPECT_EQ(doubled_by_export(), kDoubled);
  EGLDisplay display = terminate_and_initialize_ours();
  EGLContext hosts = make_hosts_context(display);
  ASSERT_TRUE(make_current(display, hosts));
  EXPECT_EQ(doubled_by_export(), kDoubled);
  EXPECT_EQ(library().current_context(), hosts);
  EXPECT_TRUE(make_current(display, EGL_NO_CONTEXT));
  EXPECT_TRUE(library().destroy_context(display, hosts));
}

}  // namespace
}  // namespace polykern::egl
