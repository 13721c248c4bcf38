#include "backends/gl/storage_buffer.hpp"

#include <algorithm>
#include <cstring>

namespace polykern::gl {
namespace {

constexpr GLsizeiptr kChunkBytes = 4 << 20;

}  // namespace

StorageBuffer::StorageBuffer(Driver& driver, ir::Element element, std::uint64_t count) : driver_(driver) {
  // Shaders see whole words.
  require_room(element, count, driver.limits.buffer_bytes / 4 * 4);
  bytes_ = static_cast<GLsizeiptr>(count * size_of(element));
  const egl::Current gl(driver.context);
  name_ = make_buffer(gl);
  gl->BindBuffer(GL_COPY_WRITE_BUFFER, name());
  gl->BufferData(GL_COPY_WRITE_BUFFER, std::max<GLsizeiptr>((bytes_ + 3) / 4 * 4, 4), nullptr, GL_STATIC_COPY);
  gl.check("making a buffer");
}

void StorageBuffer::upload(const void* data) {
  if (bytes_ == 0) return;
  const egl::Current gl(driver_.context);
  gl->BindBuffer(GL_COPY_WRITE_BUFFER, name());
  gl->BufferSubData(GL_COPY_WRITE_BUFFER, 0, bytes_, data);
  gl.check("uploading a tensor");
}

void StorageBuffer::copy_from(backend::Buffer& other) {
  const egl::Current gl(driver_.context);
  gl->BindBuffer(GL_COPY_READ_BUFFER, dynamic_cast<StorageBuffer&>(other).name());
  gl->BindBuffer(GL_COPY_WRITE_BUFFER, name());
  gl->CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, bytes_);
  gl.check("copying a tensor");
}

// A driver may move a buffer that is mapped to the host's memory for good, so a copy is mapped in its place. The
// device copies one chunk while the host takes the one before.
void StorageBuffer::download(void* data) {
  if (bytes_ == 0) return;
  const egl::Current gl(driver_.context);
  driver_.confirm(gl);
  gl->BindBuffer(GL_COPY_READ_BUFFER, name());
  const auto bind_chunk_at = [&](GLsizeiptr offset) {
    const GLsizeiptr size = std::min(bytes_ - offset, kChunkBytes);
    driver_.bind_staging(gl, static_cast<std::size_t>(offset / kChunkBytes % 2), size);
    return size;
  };
  const auto fetch = [&](GLsizeiptr offset) {
    if (offset >= bytes_) return;
    gl->CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, offset, 0, bind_chunk_at(offset));
    gl->Flush();
  };
  fetch(0);
  for (GLsizeiptr offset = 0; offset < bytes_; offset += kChunkBytes) {
    fetch(offset + kChunkBytes);
    const GLsizeiptr size = bind_chunk_at(offset);
    const void* chunk = gl->MapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, GL_MAP_READ_BIT);
    if (chunk != nullptr) std::memcpy(static_cast<std::byte*>(data) + offset, chunk, static_cast<std::size_t>(size));
    const bool intact = chunk != nullptr && gl->UnmapBuffer(GL_COPY_WRITE_BUFFER) == GL_TRUE;
    gl.check("downloading a tensor");
    if (!intact) throw backend::Error(POLYKERN_DEVICE_LOST, "the driver lost a buffer while it was being read");
  }
}

}  // namespace polykern::gl
