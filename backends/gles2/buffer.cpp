#include "backends/gles2/buffer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace polykern::gles2 {
namespace {

/// Of the host memory through which a texture is read if only a part of each texel is wanted.
constexpr std::size_t kBandBytes = 4 << 20;

std::size_t texel_bytes(TexelFormat format) { return format == TexelFormat::bytes ? 4 : 16; }
GLenum channel_type(TexelFormat format) { return format == TexelFormat::bytes ? GL_UNSIGNED_BYTE : GL_FLOAT; }

}  // namespace

Buffer::Buffer(Renderer& renderer, ir::Element element, std::uint64_t count)
    : renderer_(renderer),
      element_(element),
      count_(count),
      extent_(extent_for(format_, element, count, renderer.abilities)) {}

bool Buffer::prepare(TexelFormat format) {
  if (texture() != 0 && format == format_) return false;
  const egl::Current gl(renderer_.context);
  const egl::Extent2D extent = extent_for(format, element_, count_, renderer_.abilities);
  texture_ = {};
  egl::Name fresh = egl::make_texture(gl);
  // From ES 3.0 on, only a float texture that names its size can be drawn to.
  const GLint internal = format != TexelFormat::bytes && gl.context().version() >= 30 ? GL_RGBA32F : GL_RGBA;
  gl->TexImage2D(GL_TEXTURE_2D, 0, internal, extent.width, extent.height, 0, GL_RGBA, channel_type(format), nullptr);
  gl.check("allocating a texture");
  texture_ = std::move(fresh);
  format_ = format;
  extent_ = extent;
  return true;
}

void Buffer::take_texture(Buffer& other) {
  texture_ = std::move(other.texture_);
  format_ = other.format_;
  extent_ = other.extent_;
}

void Buffer::upload(const void* data) {
  const egl::Current gl(renderer_.context);
  prepare(TexelFormat::bytes);
  gl->BindTexture(GL_TEXTURE_2D, texture());
  const auto write = [&](std::size_t row, std::size_t rows, const std::byte* bytes) {
    gl->TexSubImage2D(GL_TEXTURE_2D, 0, 0, static_cast<GLint>(row), extent_.width, static_cast<GLsizei>(rows), GL_RGBA,
                      GL_UNSIGNED_BYTE, bytes);
  };
  const std::span bytes(static_cast<const std::byte*>(data), count_ * size_of(element_));
  std::vector<std::byte> last_row(4 * static_cast<std::size_t>(extent_.width));
  const std::size_t full_rows = bytes.size() / last_row.size();
  if (full_rows > 0) write(0, full_rows, bytes.data());
  if (const std::span rest = bytes.subspan(full_rows * last_row.size()); !rest.empty()) {
    std::ranges::copy(rest, last_row.begin());
    write(full_rows, 1, last_row.data());
  }
  gl.check("uploading a tensor");
}

void Buffer::download(void* data) {
  if (count_ == 0) return;
  const egl::Current gl(renderer_.context);
  attach_to_read(gl);
  std::span room(static_cast<std::byte*>(data), count_ * size_of(element_));
  if (format_ != TexelFormat::single_floats)
    return egl::read_texels(gl, extent_.width, {GL_RGBA, channel_type(format_), texel_bytes(format_)}, room);
  read_rows(gl, [&](std::span<const std::byte> band) {
    for (std::size_t start = 0; start < band.size() && !room.empty(); start += texel_bytes(format_)) {
      std::memcpy(room.data(), &band[start], sizeof(float));
      room = room.subspan(sizeof(float));
    }
  });
}

float Buffer::largest_first_channel(const egl::Current& gl) {
  attach_to_read(gl);
  float largest = 0;
  read_rows(gl, [&](std::span<const std::byte> band) {
    for (std::size_t start = 0; start < band.size(); start += texel_bytes(format_)) {
      auto value = static_cast<float>(band[start]);
      if (format_ != TexelFormat::bytes) std::memcpy(&value, &band[start], sizeof value);
      largest = std::max(largest, value);
    }
  });
  return largest;
}

void Buffer::attach_to_read(const egl::Current& gl) {
  renderer_.canvas.confirm(gl);
  prepare(format_);
  renderer_.canvas.attach(gl, std::array{texture()});
}

void Buffer::read_rows(const egl::Current& gl, const std::function<void(std::span<const std::byte>)>& take) const {
  const std::size_t size = texel_bytes(format_);
  const std::size_t band_texels = std::max(kBandBytes / size, static_cast<std::size_t>(extent_.width));
  std::vector<std::byte> band;
  for (const egl::Tile& tile : egl::tiles_of(extent_, band_texels)) {
    band.resize(tile.extent.texels() * size);
    gl->ReadPixels(0, tile.y, tile.extent.width, tile.extent.height, GL_RGBA, channel_type(format_), band.data());
    gl.check("reading a texture");
    take(band);
  }
}

}  // namespace polykern::gles2
