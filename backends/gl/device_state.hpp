// What a device's buffers and programs share, on both paths.
#pragma once

#include <cstdint>
#include <string>

#include "backends/egl/context.hpp"
#include "backends/gl/limits.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::gl {

class DeviceState {
 public:
  DeviceState(std::uint32_t index, egl::Sharing sharing, const backend::Properties& options);

  /// The ticket for the work that was just issued. Launches that can fail have checked for that already.
  polykern_ticket issued(const egl::Current& gl);
  void wait(std::uint64_t ticket);

  egl::Context context;
  const Limits limits;
  /// The device, its driver and the options, for keys in the disk cache.
  const std::string identity;
  const std::uint32_t cores;  ///< The multiprocessors; a guess, where the driver does not say.
  gpu::Pacer pacer;           ///< Of dispatches. A canvas has its own.

 private:
  // The context's lock guards these.
  std::uint64_t last_issued_ = 0;
  std::uint64_t last_finished_ = 0;
};

}  // namespace polykern::gl
