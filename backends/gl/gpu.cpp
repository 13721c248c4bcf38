#include "backends/gl/gpu.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace polykern::gl {

Gpu::Gpu(std::uint32_t index, egl::Sharing sharing, const backend::Properties& options)
    : context(3, index, sharing),
      limits(limits_of(context, options)),
      identity(fmt::format("{} {} {}", context.info().name, context.info().driver, options)) {}

polykern_ticket Gpu::issued(const egl::Current& gl) {
  gl.check("running a kernel");
  return {.id = ++last_issued_, .must_wait = 0};
}

void Gpu::wait(std::uint64_t ticket) {
  const egl::Current gl(context);
  if (ticket <= last_finished_) return;
  gl->Finish();
  gl.check("waiting for a kernel");
  last_finished_ = last_issued_;
}

}  // namespace polykern::gl
