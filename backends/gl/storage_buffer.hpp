// A tensor's storage on the compute path.
#pragma once

#include <atomic>
#include <cstdint>

#include "backends/egl/objects.hpp"
#include "backends/gl/driver.hpp"

namespace polykern::gl {

class StorageBuffer : public backend::Buffer {
 public:
  /// Declines a size that no shader could bind.
  StorageBuffer(Driver& driver, ir::Element element, std::uint64_t count);

  void upload(const void* data) override;
  void download(void* data) override;
  void copy_from(backend::Buffer& other) override;

  [[nodiscard]] GLuint name() const { return name_.get(); }
  [[nodiscard]] std::uint64_t bytes() const { return static_cast<std::uint64_t>(bytes_); }

  // For launches, under the context's lock.
  bool was_bound = false;
  std::atomic<bool> filled_forward = false;

 private:
  /// Binds the staging buffer for the chunk at this offset, and gives the chunk's size. Neighbouring chunks have
  /// different ones, so the device copies one while the host copies the other.
  GLsizeiptr bind_chunk(const egl::Current& gl, GLsizeiptr offset);

  Driver& driver_;
  GLsizeiptr bytes_ = 0;
  egl::Name name_;
};

}  // namespace polykern::gl
