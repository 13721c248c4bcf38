#include "backends/gl/device_state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

namespace polykern::gl {
namespace {

std::uint32_t cores_of(egl::Context& context, const Limits& limits) {
  constexpr GLenum kSmCount = 0x933B;
  if (limits.drawing.extensions.contains("GL_NV_shader_thread_group")) {
    return static_cast<std::uint32_t>(egl::Current(context).integer(kSmCount));
  }
  switch (context.info().kind) {
    case POLYKERN_DISCRETE_GPU: return 64;
    case POLYKERN_INTEGRATED_GPU: return 16;
    default: return std::max(std::thread::hardware_concurrency(), 1U);
  }
}

}  // namespace

DeviceState::DeviceState(std::uint32_t index, egl::Sharing sharing, const backend::Properties& options)
    : context(3, index, sharing),
      limits(limits_of(context, options)),
      identity(fmt::format("{} {} {}", context.info().name, context.info().driver, options)),
      cores(cores_of(context, limits)),
      pacer(cores, limits.drawing.submission_ms) {}

polykern_ticket DeviceState::issued(const egl::Current& gl) {
  gl.check("running a kernel");
  return {.id = ++last_issued_, .must_wait = 0};
}

void DeviceState::wait(std::uint64_t ticket) {
  const egl::Current gl(context);
  if (ticket <= last_finished_) return;
  gl->Finish();
  gl.check("waiting for a kernel");
  last_finished_ = last_issued_;
}

}  // namespace polykern::gl
