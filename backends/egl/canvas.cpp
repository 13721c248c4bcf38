#include "backends/egl/canvas.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "backends/common/errors.hpp"

namespace polykern::egl {

void read_texels(const Current& gl, std::int32_t width, PixelFormat format, std::span<std::byte> into) {
  const std::size_t row_bytes = static_cast<std::size_t>(width) * format.bytes;
  const auto rows = static_cast<GLsizei>(into.size() / row_bytes);
  if (rows > 0) gl->ReadPixels(0, 0, width, rows, format.channels, format.type, into.data());
  if (const std::span rest = into.last(into.size() % row_bytes); !rest.empty()) {
    std::vector<std::byte> row(row_bytes);
    gl->ReadPixels(0, rows, width, 1, format.channels, format.type, row.data());
    std::copy_n(row.begin(), rest.size(), rest.begin());
  }
  gl.check("reading a texture");
}

Canvas::Canvas(const Current& gl, const Limits& limits, bool keeps_tally)
    : Canvas(gl, limits.tile_texels, pace_of(gl, limits)) {
  if (keeps_tally) tally_.emplace(gl, kVertexShader100);
}

Canvas::Canvas(const Current& gl, std::uint64_t tile_texels, const gpu::Pace& pace)
    : framebuffer_(make_framebuffer(gl)), triangle_(make_buffer(gl)), tile_texels_(tile_texels), pacer_(pace) {
  // One triangle that covers the viewport has no seam, along which two would shade some texels twice.
  constexpr std::array<float, 6> kCorners{-1, -1, 3, -1, -1, 3};
  gl->BindFramebuffer(GL_FRAMEBUFFER, framebuffer_.get());
  gl->BindBuffer(GL_ARRAY_BUFFER, triangle_.get());
  gl->BufferData(GL_ARRAY_BUFFER, sizeof kCorners, kCorners.data(), GL_STATIC_DRAW);
  gl->VertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, nullptr);
  gl->EnableVertexAttribArray(0);
  gl.check("setting up a framebuffer");
}

void Canvas::attach(const Current& gl, std::span<const GLuint> textures, std::span<const GLint> layers) {
  std::vector<GLenum> buffers;
  for (std::size_t index = 0; index < std::max(textures.size(), attached_); ++index) {
    const GLenum attachment = GL_COLOR_ATTACHMENT0 + static_cast<GLenum>(index);
    const bool used = index < textures.size();
    if (index < layers.size()) {
      gl->FramebufferTextureLayer(GL_FRAMEBUFFER, attachment, textures[index], 0, layers[index]);
    } else {
      gl->FramebufferTexture2D(GL_FRAMEBUFFER, attachment, GL_TEXTURE_2D, used ? textures[index] : 0, 0);
    }
    if (used) buffers.push_back(attachment);
  }
  attached_ = textures.size();
  if (textures.empty()) return;

  const PFNGLDRAWBUFFERSPROC draw_buffers = gl->DrawBuffers != nullptr ? gl->DrawBuffers : gl->DrawBuffersEXT;
  if (draw_buffers != nullptr) draw_buffers(static_cast<GLsizei>(buffers.size()), buffers.data());
  if (const GLenum status = gl->CheckFramebufferStatus(GL_FRAMEBUFFER); status != GL_FRAMEBUFFER_COMPLETE) {
    gl.check("attaching a texture");
    backend::decline("the driver cannot draw to these textures (framebuffer status {:#x})", status);
  }
}

void Canvas::draw(Commands& commands, Extent2D extent, const gpu::Workload& workload, const backend::Launch& launch,
                  gpu::Timings& timings) {
  const gpu::Job job{workload, launch, timings, blocks_of(extent).texels(), kBlockSide * kBlockSide};
  const auto run = [&] {
    pacer_.run(job, commands, [&](std::uint64_t begin, std::uint64_t end) {
      for (const Tile& area : tiles_of_blocks(extent, begin, end))
        commands.add([this, area](const Current& gl) { draw_tiles(gl, area); });
    });
  };
  tally_ ? tally_->count(commands.current(), extent, run) : run();
}

void Canvas::draw_tiles(const Current& gl, const Tile& area) const {
  const std::vector<Tile> tiles = tiles_of(area.extent, tile_texels_);
  for (const Tile& tile : tiles) {
    // gl_FragCoord counts from the texture's corner, wherever the viewport is.
    gl->Viewport(area.x + tile.x, area.y + tile.y, tile.extent.width, tile.extent.height);
    gl->DrawArrays(GL_TRIANGLES, 0, 3);
    // A watchdog times what is submitted together.
    if (tiles.size() > 1) gl->Flush();
  }
}

}  // namespace polykern::egl
