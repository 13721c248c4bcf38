#include "backends/gl/shader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "backends/common/cache.hpp"
#include "backends/egl/canvas.hpp"
#include "backends/glsl/cross.hpp"

namespace polykern::gl {
namespace {

/// A program as the driver has compiled it. Some drivers give none.
struct Binary {
  GLenum format = 0;
  std::string bytes{};
};

struct SavedShader {
  std::string essl{};
  Binary binary{};
};

void fields(auto& io, ir::Is<SavedShader> auto& it) { io(it.essl, it.binary.format, it.binary.bytes); }

Binary binary_of(const egl::Current& gl, GLuint program) {
  if (gl.integer(GL_NUM_PROGRAM_BINARY_FORMATS) == 0) return {};
  GLint size = 0;
  gl->GetProgramiv(program, GL_PROGRAM_BINARY_LENGTH, &size);
  Binary binary{.bytes = std::string(static_cast<std::size_t>(size), '\0')};
  gl->GetProgramBinary(program, size, nullptr, &binary.format, binary.bytes.data());
  return gl->GetError() == GL_NO_ERROR ? binary : Binary{};
}

/// Nothing if the driver refuses it, as it may even its own earlier output.
egl::Name load(const egl::Current& gl, const Binary& binary) {
  if (binary.bytes.empty()) return {};
  egl::Name program(gl, egl::Name::Kind::program, gl->CreateProgram());
  gl->ProgramBinary(program.get(), binary.format, binary.bytes.data(), static_cast<GLsizei>(binary.bytes.size()));
  GLint linked = GL_FALSE;
  gl->GetProgramiv(program.get(), GL_LINK_STATUS, &linked);
  if (gl->GetError() != GL_NO_ERROR || linked != GL_TRUE) return {};
  return program;
}

egl::Name link(const egl::Current& gl, const std::string& essl, glsl::Stage stage) {
  if (stage == glsl::Stage::compute) return link_program(gl, {{GL_COMPUTE_SHADER, essl}});
  return link_program(gl, {{GL_VERTEX_SHADER, egl::kVertexShader300}, {GL_FRAGMENT_SHADER, essl}});
}

std::string translated(const std::string& source, glsl::Stage stage, const Limits& limits) {
  const std::uint64_t version = stage == glsl::Stage::fragment ? 30 : std::min<std::uint64_t>(limits.version, 32);
  return to_essl(source, stage, static_cast<unsigned>(10 * version));
}

}  // namespace

LinkedShader build_shader(DeviceState& state, const std::string& source, glsl::Stage stage) {
  const std::string key = fmt::format("shader {} {}", state.identity, source);
  const std::optional<SavedShader> saved = backend::cached<SavedShader>(key);
  // Other threads may use the context while the shader is translated.
  LinkedShader shader{.essl = saved ? saved->essl : translated(source, stage, state.limits),
                      .from_cache = saved.has_value()};

  const egl::Current gl(state.context);
  if (saved) shader.program = load(gl, saved->binary);
  if (shader.program.get() == 0) {
    shader.program = link(gl, shader.essl, stage);
    backend::remember(key, SavedShader{shader.essl, binary_of(gl, shader.program.get())});
  }
  shader.pushed = gl->GetUniformLocation(shader.program.get(), glsl::kPushedUniform);
  return shader;
}

}  // namespace polykern::gl
