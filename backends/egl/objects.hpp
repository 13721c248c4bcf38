// GL objects that delete themselves, from any thread. Their context must outlive them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "backends/egl/context.hpp"

namespace polykern::egl {

class Name {
 public:
  enum class Kind : std::uint8_t { texture, buffer, framebuffer, renderbuffer, program, shader };

  Name() = default;
  /// Takes over an object of the current context.
  Name(const Current& gl, Kind kind, GLuint name) : context_(&gl.context()), kind_(kind), name_(name) {}
  Name(Name&& other) noexcept : context_(other.context_), kind_(other.kind_), name_(std::exchange(other.name_, 0)) {}
  Name& operator=(Name&& other) noexcept;
  ~Name();

  /// 0 if it holds nothing.
  [[nodiscard]] GLuint get() const { return name_; }
  /// The object is then the caller's to delete.
  [[nodiscard]] GLuint release() { return std::exchange(name_, 0); }

 private:
  Context* context_ = nullptr;
  Kind kind_ = Kind::texture;
  GLuint name_ = 0;
};

/// A texture without storage, left bound to `target`. It is not filtered and does not repeat, as ES 2.0 demands of one
/// whose sides are not powers of two.
Name make_texture(const Current& gl, GLenum target = GL_TEXTURE_2D);
Name make_buffer(const Current& gl);
Name make_framebuffer(const Current& gl);
Name make_renderbuffer(const Current& gl);

struct ShaderText {
  GLenum stage;
  std::string_view source;
};

/// Compiles and links. A vertex shader's input `corner` gets location 0. A refusal is thrown with the driver's log.
Name link_program(const Current& gl, std::initializer_list<ShaderText> shaders);

}  // namespace polykern::egl
