#include "backends/gl/shader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "backends/common/cache.hpp"
#include "backends/egl/canvas.hpp"
#include "backends/glsl/cross.hpp"

namespace polykern::gl {
namespace {

struct SavedShader {
  std::string essl{};
  GLenum format = 0;
  std::string binary{};  ///< The program as the driver has compiled it. Some drivers give none.
};

void fields(auto& io, ir::Is<SavedShader> auto& it) { io(it.essl, it.format, it.binary); }

SavedShader save(const egl::Current& gl, const LinkedShader& shader) {
  if (gl.integer(GL_NUM_PROGRAM_BINARY_FORMATS) == 0) return {shader.essl};
  GLint size = 0;
  gl->GetProgramiv(shader.program.get(), GL_PROGRAM_BINARY_LENGTH, &size);
  SavedShader saved{.essl = shader.essl, .binary = std::string(static_cast<std::size_t>(size), '\0')};
  gl->GetProgramBinary(shader.program.get(), size, nullptr, &saved.format, saved.binary.data());
  return gl->GetError() == GL_NO_ERROR ? saved : SavedShader{shader.essl};
}

/// Nothing if the driver refuses it, as it may even its own earlier output.
egl::Name load(const egl::Current& gl, const SavedShader& saved) {
  if (saved.binary.empty()) return {};
  egl::Name program(gl, egl::Name::Kind::program, gl->CreateProgram());
  gl->ProgramBinary(program.get(), saved.format, saved.binary.data(), static_cast<GLsizei>(saved.binary.size()));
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

LinkedShader build_shader(Driver& driver, const std::string& source, glsl::Stage stage) {
  const std::string key = fmt::format("shader {} {}", driver.identity, source);
  const std::optional<SavedShader> saved = backend::cached<SavedShader>(key);
  // Other threads may use the context while the shader is translated.
  LinkedShader shader{.essl = saved ? saved->essl : translated(source, stage, driver.limits),
                      .from_cache = saved.has_value()};

  const egl::Current gl(driver.context);
  if (saved) shader.program = load(gl, *saved);
  if (shader.program.get() == 0) {
    shader.program = link(gl, shader.essl, stage);
    backend::remember(key, save(gl, shader));
  }
  shader.pushed = gl->GetUniformLocation(shader.program.get(), glsl::kPushedUniform);
  return shader;
}

}  // namespace polykern::gl
