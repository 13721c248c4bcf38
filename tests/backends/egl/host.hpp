// A program that has graphics of its own, and uses polykern beside them.
#pragma once

#include <polykern/device.hpp>

#include <functional>
#include <vector>

#include "backends/egl/context.hpp"

/// For the functions that polykern has no use for.
#define EGL_CALL(function) reinterpret_cast<decltype(&(function))>(library().address_of(#function))

namespace polykern::egl {

using Floats = std::vector<float>;

/// What `doubled` gives.
inline const Floats kDoubled{2, 4, 6};

/// The result of a new kernel, which stays on the device.
Tensor doubled(const Device& device);

/// Gives the same through the `standalone` export, which is compiled and loaded on first use.
Floats doubled_by_export();

/// The first device's display as other libraries get it, initialised.
EGLDisplay common_display();

/// Of OpenGL ES 3, without a config.
EGLContext make_hosts_context(EGLDisplay display);

/// A context of the host's, with two surfaces of 2 x 1 pixels that are numbered 0 and 1.
struct Graphics {
  GLADloadfunc address_of;
  std::function<void(std::size_t draw, std::size_t read)> bind;
  std::function<bool(std::size_t draw, std::size_t read)> is_bound;
};

/// Draws, runs `work` and draws on. Expects the same context and surfaces as before, with their state and their pixels.
void expect_undisturbed(const Graphics& graphics, const std::function<void()>& work);

}  // namespace polykern::egl
