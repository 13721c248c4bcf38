#include "backends/egl/stencil_tally.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "backends/common/errors.hpp"
#include "backends/gpu/runtime/tally.hpp"

namespace polykern::egl {
namespace {

constexpr std::size_t kMostCounters = 16;
/// Of the host memory that a comparison passes through.
constexpr std::uint64_t kComparedTexels = 1 << 18;

constexpr std::string_view kColorShader =
    "#version 100\nuniform mediump vec4 color;\nvoid main() { gl_FragColor = color; }\n";

/// Attaches a stencil buffer to the framebuffer that is bound, and tests against it, for as long as it lives.
class StencilScope : public backend::Object {
 public:
  StencilScope(const Current& gl, const Name& stencil) : gl_(gl) {
    gl->FramebufferRenderbuffer(GL_FRAMEBUFFER, GL_STENCIL_ATTACHMENT, GL_RENDERBUFFER, stencil.get());
    gl->Enable(GL_STENCIL_TEST);
  }
  ~StencilScope() override {
    gl_->Disable(GL_STENCIL_TEST);
    gl_->FramebufferRenderbuffer(GL_FRAMEBUFFER, GL_STENCIL_ATTACHMENT, GL_RENDERBUFFER, 0);
  }

  void require_complete() const {
    const GLenum status = gl_->CheckFramebufferStatus(GL_FRAMEBUFFER);
    gl_.check("attaching a stencil buffer");
    if (status != GL_FRAMEBUFFER_COMPLETE)
      backend::decline("the driver cannot draw with a stencil buffer (framebuffer status {:#x})", status);
  }

 private:
  const Current& gl_;
};

/// Puts back what a comparison binds, since one may come between a kernel's draws.
class BindingScope : public backend::Object {
 public:
  explicit BindingScope(const Current& gl) : gl_(gl) {}
  ~BindingScope() override {
    gl_->BindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
    // A program that was deleted while in use has gone since.
    if (gl_->IsProgram(program_) == GL_TRUE) gl_->UseProgram(program_);
    gl_->BindTexture(GL_TEXTURE_2D, texture_);
  }

 private:
  const Current& gl_;
  GLuint framebuffer_ = static_cast<GLuint>(gl_.integer(GL_FRAMEBUFFER_BINDING));
  GLuint program_ = static_cast<GLuint>(gl_.integer(GL_CURRENT_PROGRAM));
  GLuint texture_ = static_cast<GLuint>(gl_.integer(GL_TEXTURE_BINDING_2D));
};

}  // namespace

StencilTally::StencilTally(const Current& gl, std::string_view vertex_shader)
    : framebuffer_(make_framebuffer(gl)),
      program_(link_program(gl, {{GL_VERTEX_SHADER, vertex_shader}, {GL_FRAGMENT_SHADER, kColorShader}})) {}

// A GPU may write the stencil before it runs a shader, unless the shader can discard its fragment. This one never does,
// since the triangle lies at a depth of 0.5, but no compiler can know that.
std::string StencilTally::counted(std::string source) {
  source.insert(source.rfind('}'), "  if (gl_FragCoord.z > 0.75) discard;\n");
  return source;
}

void StencilTally::count(const Current& gl, Extent2D extent, const std::function<void()>& draw) {
  Counter& counter = counter_for(gl, extent);
  // A count has eight bits, so a texel that missed 256 draws would pass.
  if (counter.unconfirmed == UINT8_MAX) confirm(gl, counter, false);
  const StencilScope scope(gl, counter.stencil);
  scope.require_complete();
  gl->StencilFunc(GL_ALWAYS, 0, UINT8_MAX);
  gl->StencilOp(GL_KEEP, GL_KEEP, GL_INCR_WRAP);
  ++counter.expected;
  ++counter.unconfirmed;
  draw();
}

void StencilTally::confirm(const Current& gl) {
  for (Counter& counter : counters_) {
    if (counter.unconfirmed > 0) confirm(gl, counter, false);
  }
}

StencilTally::Counter& StencilTally::counter_for(const Current& gl, Extent2D extent) {
  if (const auto known = std::ranges::find(counters_, extent, &Counter::extent); known != counters_.end())
    return *known;
  if (counters_.size() == kMostCounters) {
    confirm(gl);
    counters_.erase(counters_.begin());
  }
  Counter counter{extent, make_renderbuffer(gl)};
  gl->BindRenderbuffer(GL_RENDERBUFFER, counter.stencil.get());
  gl->RenderbufferStorage(GL_RENDERBUFFER, GL_STENCIL_INDEX8, extent.width, extent.height);
  gl.check("making a stencil buffer");
  // The clear could be lost together with the first draw, in memory that holds an old count of 1.
  confirm(gl, counter, true);
  return counters_.emplace_back(std::move(counter));
}

void StencilTally::confirm(const Current& gl, Counter& counter, bool clear_first) {
  const BindingScope bindings(gl);
  const Name target = make_texture(gl);
  gl->TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, counter.extent.width, counter.extent.height, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 nullptr);
  gl->BindFramebuffer(GL_FRAMEBUFFER, framebuffer_.get());
  gl->FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target.get(), 0);
  const StencilScope scope(gl, counter.stencil);
  scope.require_complete();
  if (clear_first) gl->Clear(GL_STENCIL_BUFFER_BIT);
  // The comparison is a job of its own, so that it sees what memory holds.
  gl->Flush();
  gpu::require_finished(agrees(gl, counter));
  counter.unconfirmed = 0;
}

// This draw may be killed too. So it takes a new colour each time, which no memory holds from an earlier one.
bool StencilTally::agrees(const Current& gl, const Counter& counter) {
  color_ += 0x9E3779B9U;
  std::array<float, 4> channels{};
  std::ranges::transform(std::bit_cast<std::array<std::uint8_t, 4>>(color_), channels.begin(),
                         [](std::uint8_t byte) { return static_cast<float>(byte) / 255; });
  gl->UseProgram(program_.get());
  gl->Uniform4fv(gl->GetUniformLocation(program_.get(), "color"), 1, channels.data());
  gl->StencilFunc(GL_EQUAL, counter.expected, UINT8_MAX);
  gl->StencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
  gl->Viewport(0, 0, counter.extent.width, counter.extent.height);
  gl->Clear(GL_COLOR_BUFFER_BIT);
  gl->DrawArrays(GL_TRIANGLES, 0, 3);

  std::vector<std::uint32_t> texels;
  return std::ranges::all_of(tiles_of(counter.extent, kComparedTexels), [&](const Tile& band) {
    texels.resize(band.extent.texels());
    gl->ReadPixels(band.x, band.y, band.extent.width, band.extent.height, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    gl.check("checking that the draws have finished");
    return std::ranges::count(texels, color_) == std::ssize(texels);
  });
}

}  // namespace polykern::egl
