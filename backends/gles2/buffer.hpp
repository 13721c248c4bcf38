// A tensor in a texture. Its format is that of whatever filled it last.
#pragma once

#include <functional>
#include <span>

#include "backends/gles2/plan.hpp"
#include "backends/gles2/renderer.hpp"

namespace polykern::gles2 {

class Buffer final : public backend::Buffer {
 public:
  Buffer(Renderer& renderer, ir::Element element, std::uint64_t count);

  void upload(const void* data) override;
  void download(void* data) override;

  /// Gives the texture this format, and loses its contents if it had another. Says whether it took new memory.
  bool prepare(TexelFormat format);
  /// The largest value in any texel's first channel, as a byte or a float. It waits for the texture.
  float largest_first_channel(const egl::Current& gl);

  /// Takes the texture of a buffer that holds the same numbers in another format.
  void take_texture(Buffer& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] polykern_buffer* handle() {
    return reinterpret_cast<polykern_buffer*>(static_cast<backend::Buffer*>(this));
  }
  /// 0 until it is prepared.
  [[nodiscard]] GLuint texture() const { return texture_.get(); }
  [[nodiscard]] TexelFormat format() const { return format_; }
  [[nodiscard]] egl::Extent2D extent() const { return extent_; }

 private:
  void attach_to_read(const egl::Current& gl);
  /// Gives `take` the whole attached texture, some rows at a time.
  void read_rows(const egl::Current& gl, const std::function<void(std::span<const std::byte>)>& take) const;

  Renderer& renderer_;
  ir::Element element_;
  std::uint64_t count_;
  TexelFormat format_ = TexelFormat::bytes;
  egl::Extent2D extent_;
  egl::Name texture_;
};

}  // namespace polykern::gles2
