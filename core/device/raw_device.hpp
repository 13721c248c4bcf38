// The bare calls of a plugin's device, or of the interpreter. polykern/plugin.h gives the contract of each.
#pragma once

#include <polykern/plugin.h>
#include <polykern/error.hpp>
#include <polykern/shape.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/device/kernel_code.hpp"

namespace polykern::core {

/// A call to a backend that did not go well. Unless the status is `POLYKERN_INVALID`, another backend may do better.
/// The message of a `POLYKERN_FAULT` starts with `Fallback::kFault`.
class BackendError : public Error {
 public:
  BackendError(polykern_status code, const std::string& message) : Error(message), status(code) {}

  polykern_status status;
};

using Options = std::map<std::string, std::string>;
using Capabilities = std::vector<std::pair<std::string, std::string>>;

/// Measures how long a device works on one launch. It dies before its device.
class DeviceTimer {
 public:
  virtual ~DeviceTimer() = default;
  /// After the launch has been waited for.
  [[nodiscard]] virtual std::optional<double> seconds() const = 0;
};

/// Compiled code. It dies before its device.
class DeviceProgram {
 public:
  virtual ~DeviceProgram() = default;
  /// `timer` is null, or from the program's own device.
  [[nodiscard]] virtual polykern_ticket launch(const polykern_launch& launch, DeviceTimer* timer) const = 0;

  std::vector<std::uint32_t> changed_inputs;
  /// Whether a launch may fail once it has begun, on a device that is sound.
  bool may_fail = true;
};

/// Failures are thrown as `BackendError`.
class RawDevice {
 public:
  virtual ~RawDevice() = default;

  /// Why it cannot be called any more in this process; empty if it can.
  [[nodiscard]] virtual std::string_view gone() const { return {}; }
  virtual Capabilities capabilities() = 0;
  virtual polykern_buffer* allocate(DType dtype, std::size_t count) = 0;
  /// A buffer that is the program's own memory; null if the device cannot work on that.
  virtual polykern_buffer* borrow(DType dtype, std::size_t count, void* memory) = 0;
  virtual void free(polykern_buffer* buffer) noexcept = 0;
  virtual void* host_address(polykern_buffer* buffer) noexcept = 0;
  virtual void upload(polykern_buffer* buffer, const void* data) = 0;
  virtual void download(polykern_buffer* buffer, void* data) = 0;
  /// Says whether it can.
  virtual bool copy(polykern_buffer* /*from*/, polykern_buffer* /*to*/) { return false; }
  /// `code` outlives the program.
  virtual std::unique_ptr<DeviceProgram> compile(KernelCode& code) = 0;
  /// These two take a program's bytes.
  virtual void require_fusible(std::span<const std::uint8_t> /*stages*/) {
    throw BackendError(POLYKERN_UNSUPPORTED, "it fuses no stages");
  }
  virtual std::unique_ptr<DeviceProgram> compile_fused(std::span<const std::uint8_t> /*stages*/) {
    throw BackendError(POLYKERN_UNSUPPORTED, "it fuses no stages");
  }
  /// Null if the device cannot time its own work.
  virtual std::unique_ptr<DeviceTimer> make_timer() { return nullptr; }
  virtual void wait(std::uint64_t ticket) = 0;
  virtual void gather(bool /*on*/) noexcept {}
  virtual void read_texture(const polykern_texture& /*texture*/, polykern_buffer* /*buffer*/) {
    throw BackendError(POLYKERN_UNSUPPORTED, "it has no textures");
  }
  virtual void write_texture(polykern_buffer* /*buffer*/, polykern_texture& /*texture*/) {
    throw BackendError(POLYKERN_UNSUPPORTED, "it has no textures");
  }
};

}  // namespace polykern::core
