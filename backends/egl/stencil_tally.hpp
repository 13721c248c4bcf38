// The tally of backends/gpu/runtime/tally.hpp for fragment shaders, which have no atomics.
//
// Each fragment raises its texel of a stencil buffer. A tiled renderer stores a tile's stencil together with its
// colours, so a tile that was never finished keeps its old count. All of this is in ES 2.0 without extensions.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/egl/fold.hpp"
#include "backends/egl/objects.hpp"

namespace polykern::egl {

/// It draws with the canvas's triangle, and leaves the framebuffer, the program and the texture that were bound.
class StencilTally {
 public:
  StencilTally(const Current& gl, std::string_view vertex_shader);

  /// A fragment shader whose last function is `main`, changed so that its fragments are counted only as they end.
  static std::string counted(std::string source);

  /// `draw` must cover each texel of `extent` once, in the framebuffer that is bound.
  void count(const Current& gl, Extent2D extent, const std::function<void()>& draw);
  /// Waits for what was counted, and throws unless all of it finished.
  void confirm(const Current& gl);

 private:
  /// ES 2.0 wants all attachments to be of one size, so each size has its own.
  struct Counter {
    Extent2D extent;
    Name stencil;
    std::uint8_t expected = 0;
    std::uint8_t unconfirmed = 0;
  };

  Counter& counter_for(const Current& gl, Extent2D extent);
  void confirm(const Current& gl, Counter& counter, bool clear_first);
  /// Whether a draw that only the expected count lets through reaches every texel of the framebuffer that is bound.
  bool agrees(const Current& gl, const Counter& counter);

  Name framebuffer_;
  Name program_;
  std::vector<Counter> counters_;
  std::uint32_t color_ = 0;
};

}  // namespace polykern::egl
