#include "backends/gl/driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "backends/gpu/runtime/tally.hpp"

namespace polykern::gl {

Driver::Driver(std::uint32_t index, egl::Sharing sharing, const backend::Properties& options)
    : context(3, index, sharing),
      limits(limits_of(context, options)),
      identity(fmt::format("{} {} {}", context.info().name, context.info().driver, options)),
      cores(cores_of(egl::Current(context), limits.drawing)),
      pace(pace_of(egl::Current(context), limits.drawing)),
      pacer(pace) {}

GLuint Driver::tally() {
  if (tally_.get() != 0) return tally_.get();
  const egl::Current gl(context);
  egl::Name buffer = make_buffer(gl);
  gl->BindBuffer(GL_COPY_WRITE_BUFFER, buffer.get());
  gl->BufferData(GL_COPY_WRITE_BUFFER, sizeof groups_, &groups_, GL_DYNAMIC_READ);
  gl.check("making a buffer");
  tally_ = std::move(buffer);
  return tally_.get();
}

void Driver::confirm(const egl::Current& gl) {
  if (tally_.get() == 0) return;
  gl->BindBuffer(GL_COPY_READ_BUFFER, tally_.get());
  const void* word = gl->MapBufferRange(GL_COPY_READ_BUFFER, 0, sizeof groups_, GL_MAP_READ_BIT);
  const bool agrees = word != nullptr && std::memcmp(word, &groups_, sizeof groups_) == 0;
  const bool intact = word != nullptr && gl->UnmapBuffer(GL_COPY_READ_BUFFER) == GL_TRUE;
  gl.check("checking that the dispatches have finished");
  gpu::require_finished(agrees && intact);
}

void Driver::bind_staging(const egl::Current& gl, std::size_t which, GLsizeiptr bytes) {
  Staging& staging = staging_.at(which);
  if (staging.buffer.get() == 0) staging.buffer = make_buffer(gl);
  gl->BindBuffer(GL_COPY_WRITE_BUFFER, staging.buffer.get());
  if (bytes <= staging.bytes) return;
  staging.bytes = 0;
  gl->BufferData(GL_COPY_WRITE_BUFFER, bytes, nullptr, GL_STREAM_READ);
  gl.check("making a buffer");
  staging.bytes = bytes;
}

}  // namespace polykern::gl
