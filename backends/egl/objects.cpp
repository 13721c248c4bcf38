#include "backends/egl/objects.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <string>

#include "backends/common/errors.hpp"
#include "backends/gpu/runtime/refusal.hpp"

namespace polykern::egl {
namespace {

/// Shaders and programs are asked in the same way, through different functions.
std::optional<std::string> complaint_about(GLuint object, GLenum status, PFNGLGETSHADERIVPROC query,
                                           PFNGLGETSHADERINFOLOGPROC read_log) {
  GLint succeeded = GL_FALSE;
  query(object, status, &succeeded);
  if (succeeded == GL_TRUE) return std::nullopt;
  std::array<char, 512> log{};
  read_log(object, log.size(), nullptr, log.data());
  return fmt::format("the driver refused the shader: {}", log.data());
}

Name generate(const Current& gl, Name::Kind kind, PFNGLGENTEXTURESPROC function) {
  GLuint name = 0;
  function(1, &name);
  return {gl, kind, name};
}

}  // namespace

Name& Name::operator=(Name&& other) noexcept {
  std::swap(context_, other.context_);
  std::swap(kind_, other.kind_);
  std::swap(name_, other.name_);
  return *this;
}

Name::~Name() {
  if (name_ == 0) return;
  try {
    const Current gl(*context_);
    switch (kind_) {
      case Kind::texture: gl->DeleteTextures(1, &name_); break;
      case Kind::buffer: gl->DeleteBuffers(1, &name_); break;
      case Kind::framebuffer: gl->DeleteFramebuffers(1, &name_); break;
      case Kind::renderbuffer: gl->DeleteRenderbuffers(1, &name_); break;
      case Kind::program: gl->DeleteProgram(name_); break;
      case Kind::shader: gl->DeleteShader(name_); break;
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): if the context cannot be made current, the object goes when it does.
  }
}

Name make_texture(const Current& gl, GLenum target) {
  Name texture = generate(gl, Name::Kind::texture, gl->GenTextures);
  gl->BindTexture(target, texture.get());
  gl->TexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  gl->TexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  gl->TexParameteri(target, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  gl->TexParameteri(target, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
  return texture;
}

Name make_buffer(const Current& gl) { return generate(gl, Name::Kind::buffer, gl->GenBuffers); }

Name make_framebuffer(const Current& gl) { return generate(gl, Name::Kind::framebuffer, gl->GenFramebuffers); }

Name make_renderbuffer(const Current& gl) { return generate(gl, Name::Kind::renderbuffer, gl->GenRenderbuffers); }

Name link_program(const Current& gl, std::initializer_list<ShaderText> shaders) {
  Name program(gl, Name::Kind::program, gl->CreateProgram());
  for (const auto& [stage, source] : shaders) {
    // Once attached, a shader lives as long as the program.
    const Name shader(gl, Name::Kind::shader, gl->CreateShader(stage));
    const char* text = source.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): its length goes along.
    const auto length = static_cast<GLint>(source.size());
    gl->ShaderSource(shader.get(), 1, &text, &length);
    gl->CompileShader(shader.get());
    gl.check("compiling a shader");
    if (const auto complaint = complaint_about(shader.get(), GL_COMPILE_STATUS, gl->GetShaderiv, gl->GetShaderInfoLog))
      throw gpu::refusal(source, *complaint);
    gl->AttachShader(program.get(), shader.get());
  }
  gl->BindAttribLocation(program.get(), 0, "corner");
  gl->LinkProgram(program.get());
  gl.check("linking a shader");
  // The syntax has passed. A driver makes machine code when it links, and finds then what its hardware cannot do.
  if (const auto complaint = complaint_about(program.get(), GL_LINK_STATUS, gl->GetProgramiv, gl->GetProgramInfoLog))
    backend::decline("{}", *complaint);
  return program;
}

}  // namespace polykern::egl
