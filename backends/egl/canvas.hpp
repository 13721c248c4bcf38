// Runs a fragment shader once for each texel of some textures.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backends/egl/fold.hpp"
#include "backends/egl/limits.hpp"
#include "backends/egl/objects.hpp"
#include "backends/egl/queue.hpp"
#include "backends/egl/stencil_tally.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::egl {

/// The vertex shaders that `Canvas::draw` feeds. Both stages of a program must be of one language version.
inline constexpr std::string_view kVertexShader100 =
    "#version 100\nattribute vec2 corner;\nvoid main() { gl_Position = vec4(corner, 0.0, 1.0); }\n";
inline constexpr std::string_view kVertexShader300 =
    "#version 300 es\nin vec2 corner;\nvoid main() { gl_Position = vec4(corner, 0.0, 1.0); }\n";

/// What `glReadPixels` is to give, and the bytes of one such texel.
struct PixelFormat {
  GLenum channels;
  GLenum type;
  std::size_t bytes;
};

/// Fills `into` with the first texels of the attached texture, which is so wide. Only a last part of a row is copied.
void read_texels(const Current& gl, std::int32_t width, PixelFormat format, std::span<std::byte> into);

/// A context needs one. It keeps its framebuffer and its triangle bound for good.
class Canvas {
 public:
  Canvas(const Current& gl, const Limits& limits, bool keeps_tally);
  /// For draws that are known to be short.
  Canvas(const Current& gl, std::uint64_t tile_texels, const gpu::Pace& pace = {});

  /// Makes these 2-D textures, all of one size, the colour attachments and draw buffers. Throws if the driver cannot
  /// draw to them. `glReadPixels` then reads the first. With none, it only lets go of the earlier ones, whose memory a
  /// driver may keep for as long as they are attached. With `layers`, they are array textures.
  void attach(const Current& gl, std::span<const GLuint> textures, std::span<const GLint> layers = {});

  /// Runs the program in use on `extent` texels, a tile at a time.
  void draw(const Current& gl, Extent2D extent) const { draw_tiles(gl, {.extent = extent}); }

  /// What a kernel's fragment shader must be compiled as. Its last function is `main`.
  [[nodiscard]] std::string prepared(const std::string& source) const {
    return tally_ ? StencilTally::counted(source) : source;
  }
  /// Runs a kernel's shader, in submissions that are short enough.
  void draw(Commands& commands, Extent2D extent, const gpu::Workload& workload, const backend::Launch& launch,
            gpu::Timings& timings);
  /// Before results are used: throws if the driver has killed a kernel's draw without saying so.
  void confirm(const Current& gl) {
    if (tally_) tally_->confirm(gl);
  }

 private:
  void draw_tiles(const Current& gl, const Tile& area) const;

  Name framebuffer_;
  Name triangle_;
  std::uint64_t tile_texels_;
  std::size_t attached_ = 0;
  gpu::Pacer pacer_;
  std::optional<StencilTally> tally_;
};

}  // namespace polykern::egl
