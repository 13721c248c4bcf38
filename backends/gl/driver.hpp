// An open driver: the context and the limits that a device's buffers and programs share, on both paths.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "backends/egl/context.hpp"
#include "backends/egl/objects.hpp"
#include "backends/egl/queue.hpp"
#include "backends/gl/limits.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::gl {

class Driver {
 public:
  Driver(std::uint32_t index, egl::Sharing sharing, const backend::Properties& options);

  /// The buffer that compute shaders keep the tally of backends/gpu/runtime/tally.hpp in. It is made on first need.
  GLuint tally();
  /// Counts groups that will raise the tally.
  void expect_groups(std::uint32_t groups) { groups_ += groups; }
  /// Before results are used: throws if the driver has killed a dispatch without saying so.
  void confirm(const egl::Current& gl);

  /// Binds one of two buffers that transfers pass through to GL_COPY_WRITE_BUFFER, with room for at least so many
  /// bytes.
  void bind_staging(const egl::Current& gl, std::size_t which, GLsizeiptr bytes);

  egl::Context context;
  egl::Queue queue{context};
  const Limits limits;
  /// The device, its driver and the options, for keys in the disk cache.
  const std::string identity;
  const std::uint32_t cores;  ///< The multiprocessors; a guess, where the driver does not say.
  const gpu::Pace pace;
  gpu::Pacer pacer;  ///< Of dispatches. A canvas has its own.

 private:
  struct Staging {
    egl::Name buffer;
    GLsizeiptr bytes = 0;
  };

  // The context's lock guards these.
  std::array<Staging, 2> staging_;
  egl::Name tally_;
  std::uint32_t groups_ = 0;
};

}  // namespace polykern::gl
