#include "backends/gl/texture.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "backends/glsl/fragment.hpp"

namespace polykern::gl {
namespace {

static_assert(std::endian::native == std::endian::little, "a download takes an element from the start of its word");

/// Of one read-back that comes as four words a texel, and must be rearranged.
constexpr std::uint64_t kBandTexels = 1 << 18;

struct TextureFormat {
  GLenum one_channel;
  GLenum four_channels;
  GLenum type;
};

TextureFormat format_of(ir::Element element) {
  if (element == ir::Element::f32) return {GL_R32F, GL_RGBA32F, GL_FLOAT};
  switch (size_of(element)) {
    case 1: return {GL_R8UI, GL_RGBA8UI, GL_UNSIGNED_BYTE};
    case 2: return {GL_R16UI, GL_RGBA16UI, GL_UNSIGNED_SHORT};
    default: return {GL_R32UI, GL_RGBA32UI, GL_UNSIGNED_INT};
  }
}

GLenum channels_of(ir::Element element, bool four) {
  if (element == ir::Element::f32) return four ? GL_RGBA : GL_RED;
  return four ? GL_RGBA_INTEGER : GL_RED_INTEGER;
}

/// ES 3.0 promises to give the attached texture as four words a texel, and in one form of the driver's choice.
bool can_read(const egl::Current& gl, egl::PixelFormat format) {
  const auto is = [&](GLenum name, GLenum value) { return std::cmp_equal(gl.integer(name), value); };
  return format.bytes == 16 || (is(GL_IMPLEMENTATION_COLOR_READ_FORMAT, format.channels) &&
                                is(GL_IMPLEMENTATION_COLOR_READ_TYPE, format.type));
}

}  // namespace

// A smaller page wastes less memory in a tensor's last one.
std::uint32_t page_side(const Limits& limits) {
  return static_cast<std::uint32_t>(std::bit_floor(std::min<std::uint64_t>(limits.drawing.max_texture_size, 4096)));
}

std::uint32_t uploaded_run(ir::Element element) { return size_of(element) < 4 ? 4 : 1; }

Texture::Texture(Driver& driver, egl::Canvas& canvas, ir::Element element, std::uint64_t count)
    : driver_(driver), canvas_(canvas), element_(element), count_(count) {
  const std::uint64_t side = page_side(driver.limits);
  const std::uint64_t capacity = side * side * driver.limits.texture_layers * uploaded_run(element) * size_of(element);
  require_room(element, count, std::min(capacity, driver.limits.buffer_bytes));
}

std::uint32_t Texture::width_shift() const {
  return static_cast<std::uint32_t>(std::countr_zero(static_cast<std::uint32_t>(extent_.width)));
}

std::uint32_t Texture::first_place(std::uint32_t page) const {
  return page * static_cast<std::uint32_t>(extent_.texels());
}

egl::Extent2D Texture::used_extent(std::uint32_t page) const {
  const std::uint64_t used = std::min(places() - first_place(page), extent_.texels());
  return {extent_.width,
          static_cast<std::int32_t>((used + static_cast<std::uint64_t>(extent_.width) - 1) >> width_shift())};
}

GLint Texture::layer(std::uint32_t page, std::uint32_t plane) const {
  return static_cast<GLint>(page * glsl::planes_of(run_length_) + plane);
}

bool Texture::lay_out(std::uint32_t run_length) {
  if (name() != 0 && run_length == run_length_) return false;
  const egl::Current gl(driver_.context);
  name_ = {};
  run_length_ = run_length;
  const std::uint64_t side = page_side(driver_.limits);
  extent_ = egl::fold(std::min(places(), side * side), side);
  pages_ = static_cast<std::uint32_t>((places() + extent_.texels() - 1) / extent_.texels());
  const std::uint32_t layers = std::max(pages_, 1U) * glsl::planes_of(run_length);
  gpu::require_at_most(layers, driver_.limits.texture_layers, "layers in a texture");

  egl::Name texture = make_texture(gl, GL_TEXTURE_2D_ARRAY);
  const TextureFormat format = format_of(element_);
  gl->TexStorage3D(GL_TEXTURE_2D_ARRAY, 1, run_length == 1 ? format.one_channel : format.four_channels, extent_.width,
                   extent_.height, static_cast<GLsizei>(layers));
  gl.check("making a texture");
  name_ = std::move(texture);
  return true;
}

bool Texture::ensure_laid_out() { return name() == 0 && lay_out(uploaded_run(element_)); }

void Texture::upload(const void* data) {
  const egl::Current gl(driver_.context);
  lay_out(uploaded_run(element_));
  gl->BindTexture(GL_TEXTURE_2D_ARRAY, name());
  const std::uint64_t row_bytes = (std::uint64_t{run_length_} << width_shift()) * size_of(element_);
  std::span rest(static_cast<const std::byte*>(data), count_ * size_of(element_));
  for (std::uint32_t page = 0; page < pages_; ++page) {
    const auto send = [&](std::uint64_t first_row, std::uint64_t rows, const std::byte* texels) {
      gl->TexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, static_cast<GLint>(first_row), layer(page, 0), extent_.width,
                        static_cast<GLsizei>(rows), 1, channels_of(element_, run_length_ > 1), format_of(element_).type,
                        texels);
    };
    const auto rows = static_cast<std::uint64_t>(used_extent(page).height);
    const std::uint64_t whole_rows = std::min(rest.size() / row_bytes, rows);
    if (whole_rows > 0) send(0, whole_rows, rest.data());
    rest = rest.subspan(whole_rows * row_bytes);
    if (whole_rows == rows) continue;
    std::vector<std::byte> last_row(row_bytes);
    std::ranges::copy(rest, last_row.begin());
    send(whole_rows, 1, last_row.data());
  }
  gl.check("uploading a tensor");
}

void Texture::download(void* data) {
  const egl::Current gl(driver_.context);
  canvas_.confirm(gl);
  ensure_laid_out();
  for (std::uint32_t page = 0; page < pages_; ++page) {
    for (std::uint32_t plane = 0; plane < glsl::planes_of(run_length_); ++plane) {
      canvas_.attach(gl, std::array{name()}, std::array{layer(page, plane)});
      read_layer(gl, page, plane, static_cast<std::byte*>(data));
    }
  }
  canvas_.attach(gl, {});
  gl.check("downloading a tensor");
}

void Texture::read_layer(const egl::Current& gl, std::uint32_t page, std::uint32_t plane, std::byte* data) const {
  const std::size_t size = size_of(element_);
  const egl::PixelFormat stored{channels_of(element_, run_length_ > 1), format_of(element_).type, run_length_ * size};
  if ((run_length_ == 1 || run_length_ == 4) && can_read(gl, stored)) {
    const std::span rest = std::span(data, count_ * size).subspan(first_place(page) * stored.bytes);
    return egl::read_texels(gl, extent_.width, stored,
                            rest.first(std::min<std::uint64_t>(rest.size(), extent_.texels() * stored.bytes)));
  }

  const std::uint32_t channels = std::min(4U, run_length_ - 4 * plane);
  std::uint64_t element = std::uint64_t{first_place(page)} * run_length_ + std::uint64_t{4} * plane;
  std::vector<std::array<std::uint32_t, 4>> texels;
  for (const egl::Tile& band : tiles_of(used_extent(page), kBandTexels)) {
    texels.resize(band.extent.texels());
    gl->ReadPixels(0, band.y, band.extent.width, band.extent.height, channels_of(element_, true),
                   element_ == ir::Element::f32 ? GL_FLOAT : GL_UNSIGNED_INT, texels.data());
    for (const auto& texel : texels) {
      for (std::uint32_t channel = 0; channel < channels && element + channel < count_; ++channel) {
        std::memcpy(data + (element + channel) * size, &texel[channel], size);
      }
      element += run_length_;
    }
  }
}

}  // namespace polykern::gl
