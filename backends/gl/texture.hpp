// A tensor's storage on the fragment path: an array texture, laid out as backends/glsl/fragment.hpp says.
#pragma once

#include <cstdint>

#include "backends/egl/canvas.hpp"
#include "backends/gl/driver.hpp"

namespace polykern::gl {

/// The rows of a page. It is a power of two, and no texture is wider.
std::uint32_t page_side(const Limits& limits);

/// The run length that an upload gives: a pixel's bytes share a texel.
std::uint32_t uploaded_run(ir::Element element);

class Texture : public backend::Buffer {
 public:
  /// Declines a size that the device cannot hold. The memory is taken once the run length is known.
  Texture(Driver& driver, egl::Canvas& canvas, ir::Element element, std::uint64_t count);

  void upload(const void* data) override;
  void download(void* data) override;

  /// Gives it runs of this length. If it had others, its contents are lost. Says whether it took new memory.
  bool lay_out(std::uint32_t run_length);
  /// The same for one that was never written, so that it can be read.
  bool ensure_laid_out();

  [[nodiscard]] GLuint name() const { return name_.get(); }
  [[nodiscard]] std::uint32_t run_length() const { return run_length_; }
  [[nodiscard]] std::uint32_t width_shift() const;
  [[nodiscard]] std::uint64_t places() const { return (count_ + run_length_ - 1) / run_length_; }
  [[nodiscard]] std::uint32_t pages() const { return pages_; }
  [[nodiscard]] std::uint32_t first_place(std::uint32_t page) const;
  /// The rows of a page that hold something.
  [[nodiscard]] egl::Extent2D used_extent(std::uint32_t page) const;
  [[nodiscard]] GLint layer(std::uint32_t page, std::uint32_t plane) const;

 private:
  void read_layer(const egl::Current& gl, std::uint32_t page, std::uint32_t plane, std::byte* data) const;

  Driver& driver_;
  egl::Canvas& canvas_;
  ir::Element element_;
  std::uint64_t count_;
  egl::Name name_;
  std::uint32_t run_length_ = 0;
  egl::Extent2D extent_;
  std::uint32_t pages_ = 0;
};

}  // namespace polykern::gl
