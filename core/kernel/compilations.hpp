// How one piece of work compiled on each device, and how a device is tried.
#pragma once

#include <polykern/error.hpp>

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "core/device/backend.hpp"
#include "core/process/log.hpp"

namespace polykern::core {

struct Compiled {
  std::unique_ptr<DeviceProgram> program{};
  Reason reason{};  ///< Why there is no program.
};

/// Safe to use from several threads. It dies before the devices that compiled it.
class Compilations {
 public:
  using Compile = std::function<std::unique_ptr<DeviceProgram>(std::size_t form)>;

  /// The first time, it compiles one of the work's forms after another until the device takes one. A decline or a
  /// fault is remembered; any other `BackendError` is thrown, as it may pass.
  const Compiled& on(OpenDevice& device, std::size_t forms, const Compile& compile);

 private:
  std::mutex mutex_;
  std::map<const OpenDevice*, Compiled> compiled_;
};

/// Throws `Error` for IR that the library itself has made wrongly.
[[noreturn]] void report_compiler_bug(const ir::InvalidKernel& error);

/// Calls `work` if the candidate is usable, and says why the work was not done. `work` gives such a reason too, or
/// throws one as a `BackendError`. Throws `InvalidError` for a mistake that any device would meet.
template <typename Work>
Reason attempt(Candidate& candidate, const Work& work) {
  Reason reason = candidate.why_unusable();
  if (candidate.misconfigured()) throw InvalidError(fmt::format("{}: {}", candidate.name(), *reason));
  if (reason) return reason;
  try {
    return work();
  } catch (const BackendError& error) {
    if (error.status == POLYKERN_INVALID) throw InvalidError(error.what());
    // This is not remembered: with other values, or more memory free, the next call may do better.
    log_info("a call does not run on {}: {}", candidate.name(), error.what());
    return std::make_shared<const std::string>(error.what());
  }
}

}  // namespace polykern::core
