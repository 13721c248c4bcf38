#include "backends/egl/exchange.hpp"

#include <fmt/format.h>

#include <cstring>
#include <vector>

#include "backends/common/errors.hpp"
#include "backends/egl/display.hpp"
#include "backends/egl/objects.hpp"

namespace polykern::egl {
namespace {

GLenum type_of(const polykern_texture& texture) {
  return texture.element == POLYKERN_F32 ? GL_FLOAT : GL_UNSIGNED_BYTE;
}

std::size_t texel_bytes(const polykern_texture& texture, int channels) {
  return static_cast<std::size_t>(channels) * (texture.element == POLYKERN_F32 ? 4 : 1);
}

std::size_t texels_of(const polykern_texture& texture) {
  return static_cast<std::size_t>(texture.rows) * static_cast<std::size_t>(texture.columns);
}

/// Calls `transfer(y, rows, address)` for the bands of rows that lie in the same order on both sides. `memory` is
/// null if a buffer object is bound, and the address is then an offset.
template <typename Transfer>
void for_each_band(const polykern_texture& texture, int channels, std::byte* memory, Transfer transfer) {
  const std::size_t row_bytes = static_cast<std::size_t>(texture.columns) * texel_bytes(texture, channels);
  const GLint rows = texture.flipped != 0 ? 1 : texture.rows;
  auto address = reinterpret_cast<std::uintptr_t>(memory);
  for (GLint y = texture.rows - rows; y >= 0; y -= rows, address += row_bytes) {
    transfer(y, rows, reinterpret_cast<void*>(address));  // NOLINT(performance-no-int-to-ptr): GL wants offsets so.
  }
}

void require_sharing(const Context& context, const polykern_texture& texture) {
  if (!context.shares()) backend::reject("textures need the options egl_display and egl_context");
  if (texture.element == POLYKERN_F32 && context.version() < 30) backend::decline("float textures need OpenGL ES 3.0");
}

/// Only ES 3.1 and later can be asked for a texture's size and format.
void require_as_described(const Current& gl, const polykern_texture& texture) {
  const auto refuse = [&](std::string_view why) { backend::reject("texture {} {}", texture.name, why); };
  if (gl->IsTexture(texture.name) != GL_TRUE) refuse("does not exist in the context");
  gl->BindTexture(GL_TEXTURE_2D, texture.name);
  if (gl->GetError() != GL_NO_ERROR) refuse("is not a 2-D texture");
  const auto property = [&](GLenum name, GLint if_unknown) {
    if (gl.context().version() >= 31) gl->GetTexLevelParameteriv(GL_TEXTURE_2D, 0, name, &if_unknown);
    return if_unknown;
  };
  const GLint bits = texture.element == POLYKERN_F32 ? 32 : 8;
  const GLint alpha_bits = texture.channels == 4 ? bits : 0;
  const GLint rows = property(GL_TEXTURE_HEIGHT, texture.rows);
  const GLint columns = property(GL_TEXTURE_WIDTH, texture.columns);
  const bool fits =
      property(GL_TEXTURE_RED_SIZE, bits) == bits && property(GL_TEXTURE_ALPHA_SIZE, alpha_bits) == alpha_bits;
  gl->BindTexture(GL_TEXTURE_2D, 0);
  if (rows != texture.rows || columns != texture.columns)
    refuse(fmt::format("has {} rows of {} columns", rows, columns));
  if (!fits) refuse("has another type or number of channels");
}

/// Leaves the framebuffer that was bound as it is.
void read_as_rgba(const Current& gl, const polykern_texture& texture, std::byte* memory) {
  const auto before = static_cast<GLuint>(gl.integer(GL_FRAMEBUFFER_BINDING));
  const Name framebuffer = make_framebuffer(gl);
  gl->BindFramebuffer(GL_FRAMEBUFFER, framebuffer.get());
  gl->FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture.name, 0);
  for_each_band(texture, 4, memory, [&](GLint y, GLint rows, void* address) {
    gl->ReadPixels(0, y, texture.columns, rows, GL_RGBA, type_of(texture), address);
  });
  gl->BindFramebuffer(GL_FRAMEBUFFER, before);
}

}  // namespace

void read_texture(Context& context, const polykern_texture& texture, TensorBytes into) {
  require_sharing(context, texture);
  // One context sees another's work only once it has finished.
  library().wait_client();
  const Current gl(context);
  require_as_described(gl, texture);

  // GL promises no read-back but of four channels, so a single one goes through the host.
  if (into.buffer_object != 0 && texture.channels == 4) {
    gl->BindBuffer(GL_PIXEL_PACK_BUFFER, into.buffer_object);
    read_as_rgba(gl, texture, nullptr);
    gl->BindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    gl->Finish();
    return gl.check("reading a texture");
  }
  std::vector<std::byte> bytes(texels_of(texture) * texel_bytes(texture, 4));
  read_as_rgba(gl, texture, bytes.data());
  gl.check("reading a texture");
  for (std::size_t texel = 1; texture.channels == 1 && texel < texels_of(texture); ++texel) {
    std::memcpy(&bytes[texel * texel_bytes(texture, 1)], &bytes[texel * texel_bytes(texture, 4)],
                texel_bytes(texture, 1));
  }
  into.buffer.upload(bytes.data());
}

GLuint write_texture(Context& context, const polykern_texture& texture, TensorBytes from) {
  require_sharing(context, texture);
  const Current gl(context);
  std::vector<std::byte> bytes;
  if (from.buffer_object == 0) {
    bytes.resize(texels_of(texture) * texel_bytes(texture, texture.channels));
    from.buffer.download(bytes.data());
  }

  Name made = make_texture(gl);
  const GLenum channels = texture.channels == 4 ? GL_RGBA : GL_RED;
  const GLint floats = texture.channels == 4 ? GL_RGBA32F : GL_R32F;
  gl->TexImage2D(GL_TEXTURE_2D, 0, texture.element == POLYKERN_F32 ? floats : GL_RGBA, texture.columns, texture.rows, 0,
                 channels, type_of(texture), nullptr);
  gl.check("making a texture");
  if (from.buffer_object != 0) gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, from.buffer_object);
  for_each_band(texture, texture.channels, bytes.data(), [&](GLint y, GLint rows, const void* address) {
    gl->TexSubImage2D(GL_TEXTURE_2D, 0, 0, y, texture.columns, rows, channels, type_of(texture), address);
  });
  if (from.buffer_object != 0) gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
  gl->BindTexture(GL_TEXTURE_2D, 0);
  gl->Finish();
  gl.check("writing a texture");
  return made.release();
}

}  // namespace polykern::egl
