#include "backends/gl/storage_buffer.hpp"

#include <algorithm>

#include "host/bulk_memory.hpp"

namespace polykern::gl {
namespace {

/// Enough for several cores to copy.
constexpr GLsizeiptr kChunkBytes = 16 << 20;
/// NVIDIA's driver takes three times as long over a large upload as a mapped buffer does.
constexpr GLsizeiptr kFewestStagedBytes = 1 << 20;

/// Calls `copy` on the first bytes of the buffer that is bound to GL_COPY_WRITE_BUFFER.
void with_mapped(const egl::Current& gl, GLsizeiptr bytes, GLbitfield access, const auto& copy) {
  void* memory = gl->MapBufferRange(GL_COPY_WRITE_BUFFER, 0, bytes, access);
  if (memory != nullptr) copy(memory, static_cast<std::size_t>(bytes));
  const bool intact = memory != nullptr && gl->UnmapBuffer(GL_COPY_WRITE_BUFFER) == GL_TRUE;
  gl.check("transferring a tensor");
  if (!intact) throw backend::Error(POLYKERN_DEVICE_LOST, "the driver lost a buffer while it was mapped");
}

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

GLsizeiptr StorageBuffer::bind_chunk(const egl::Current& gl, GLsizeiptr offset) {
  const GLsizeiptr size = std::min(bytes_ - offset, kChunkBytes);
  driver_.bind_staging(gl, static_cast<std::size_t>(offset / kChunkBytes % 2), size);
  return size;
}

void StorageBuffer::upload(const void* data) {
  if (bytes_ == 0) return;
  const egl::Current gl(driver_.context);
  gl->BindBuffer(GL_COPY_READ_BUFFER, name());
  // An integrated GPU has the host's memory, so its driver can write in place.
  if (bytes_ < kFewestStagedBytes || driver_.context.info().kind == POLYKERN_INTEGRATED_GPU) {
    gl->BufferSubData(GL_COPY_READ_BUFFER, 0, bytes_, data);
    return gl.check("uploading a tensor");
  }
  for (GLsizeiptr offset = 0; offset < bytes_; offset += kChunkBytes) {
    const GLsizeiptr size = bind_chunk(gl, offset);
    with_mapped(gl, size, GL_MAP_WRITE_BIT, [&](void* chunk, std::size_t count) {
      host::copy_memory(chunk, static_cast<const std::byte*>(data) + offset, count);
    });
    gl->CopyBufferSubData(GL_COPY_WRITE_BUFFER, GL_COPY_READ_BUFFER, 0, offset, size);
    gl->Flush();
  }
  gl.check("uploading a tensor");
}

void StorageBuffer::copy_from(backend::Buffer& other) {
  const egl::Current gl(driver_.context);
  gl->BindBuffer(GL_COPY_READ_BUFFER, dynamic_cast<StorageBuffer&>(other).name());
  gl->BindBuffer(GL_COPY_WRITE_BUFFER, name());
  gl->CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, bytes_);
  gl.check("copying a tensor");
}

// A driver may move a buffer that is mapped to the host's memory for good, so a copy is mapped in its place.
void StorageBuffer::download(void* data) {
  if (bytes_ == 0) return;
  const egl::Current gl(driver_.context);
  driver_.confirm(gl);
  gl->BindBuffer(GL_COPY_READ_BUFFER, name());
  const auto fetch = [&](GLsizeiptr offset) {
    if (offset >= bytes_) return;
    gl->CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, offset, 0, bind_chunk(gl, offset));
    gl->Flush();
  };
  fetch(0);
  for (GLsizeiptr offset = 0; offset < bytes_; offset += kChunkBytes) {
    fetch(offset + kChunkBytes);
    with_mapped(gl, bind_chunk(gl, offset), GL_MAP_READ_BIT, [&](const void* chunk, std::size_t count) {
      host::copy_memory(static_cast<std::byte*>(data) + offset, chunk, count);
    });
  }
}

}  // namespace polykern::gl
