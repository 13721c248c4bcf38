// A kernel as text that runs without polykern. No driver is asked anything, so it is written for the weakest.
#pragma once

#include <string>

#include "backends/gles2/plan.hpp"

namespace polykern::gles2 {

/// The shaders of a kernel of fixed sizes: one for each output, with every texture in RGBA8.
struct PortableDraws {
  TextureLayout layout{};
  std::vector<DrawPlan> plans{};
};

/// Throws as unsupported for a kernel that the backend would decline, or whose sizes may change.
PortableDraws make_portable(const ir::Kernel& kernel);

/// What to give a uniform of a portable shader, as a C++ expression in `scalar0`, `scalar1`... and `checking`.
std::string expression_for(const texels::Uniform& uniform);

/// A C++17 file with the shaders and the GL calls.
std::string to_standalone(const ir::Kernel& declared);

}  // namespace polykern::gles2
