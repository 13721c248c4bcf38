// A backend as C++ classes. polykern/plugin.h gives the contract of each call; adapter.cpp makes its table from these.
#pragma once

#include <polykern/plugin.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {
struct Program;
}

namespace polykern::backend {

/// Becomes a call's status and message, and is the only way to decline. `std::bad_alloc` becomes out of memory, and any
/// other exception a fault of the backend.
class Error : public std::runtime_error {
 public:
  Error(polykern_status code, const std::string& message) : std::runtime_error(message), status(code) {}

  polykern_status status;
};

/// The error for a kernel that ran into an `ir::Op::fail`.
Error error_for(ir::Failure failure);

/// The base of objects that are used through pointers.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

/// The elements of one tensor on the device.
class Buffer : public Object {
 public:
  virtual void upload(const void* data) = 0;
  virtual void download(void* data) = 0;
  virtual void* host_address() { return nullptr; }
  /// From a buffer of the same device, element and count. By default it is unsupported.
  virtual void copy_from(Buffer& /*other*/) { throw Error(POLYKERN_UNSUPPORTED, "it cannot copy a buffer"); }
};

/// Adds up how long a device works on one launch, by its own clock. It must be complete when `Device::wait` returns for
/// that launch.
class Timer {
 public:
  void add(double seconds) { seconds_ += seconds; }
  /// Says that some of the time is not known.
  void spoil() { spoilt_ = true; }
  /// Negative if it is not known.
  [[nodiscard]] double seconds() const { return spoilt_ ? -1 : seconds_.load(); }

 private:
  std::atomic<double> seconds_ = 0;
  std::atomic<bool> spoilt_ = false;
};

/// One launch's values. Its buffers come from the same device as the program.
class Launch {
 public:
  explicit Launch(const polykern_launch& launch, std::shared_ptr<Timer> timer = {})
      : launch_(launch), timer_(std::move(timer)) {}

  [[nodiscard]] std::array<std::int32_t, 3> grid() const { return std::to_array(launch_.grid); }
  [[nodiscard]] Buffer& input(std::size_t index) const { return unwrap(launch_.inputs[index].buffer); }
  [[nodiscard]] const std::int64_t* shape(std::size_t input) const { return launch_.inputs[input].shape; }
  [[nodiscard]] std::uint64_t scalar(std::size_t index) const { return launch_.scalars[index]; }
  [[nodiscard]] Buffer& output(std::size_t index) const { return unwrap(launch_.outputs[index]); }
  /// Null unless a profile is being taken, and the device `has_timers`.
  [[nodiscard]] const std::shared_ptr<Timer>& timer() const { return timer_; }

 private:
  static Buffer& unwrap(polykern_buffer* buffer) { return *reinterpret_cast<Buffer*>(buffer); }

  const polykern_launch& launch_;
  std::shared_ptr<Timer> timer_;
};

/// A compiled kernel.
class Program : public Object {
 public:
  virtual polykern_ticket launch(const Launch& launch) = 0;
  /// Whether a launch may fail once it has begun, as by a loop that is cut short.
  virtual bool may_fail() { return true; }
  /// Lives as long as the program.
  virtual const char* generated_code() { return ""; }
  /// What was done to make the kernel fast, or what prevented it, in a line for the log.
  virtual std::string summary() { return {}; }
  /// Bytes from which `Device::load` makes this program again, for the disk cache; empty to leave it out.
  virtual std::string save() { return {}; }
  /// Gives it its key in the disk cache before any launch, from which it may make keys for what it compiles later.
  virtual void set_cache_key(std::string_view /*key*/) {}
};

/// Names and values.
using Properties = std::vector<std::pair<std::string, std::string>>;

/// An open device. It outlives its buffers and programs.
class Device : public Object {
 public:
  virtual Properties capabilities() = 0;
  virtual std::unique_ptr<Buffer> allocate(ir::Element element, std::uint64_t count) = 0;
  /// The kernel is simplified and verified. It is a cell kernel, or with `runs_groups` perhaps a scheduled one.
  virtual std::unique_ptr<Program> compile(const ir::Kernel& kernel) = 0;
  virtual void wait(std::uint64_t ticket) = 0;

  /// For a device that can work on the program's memory where it lies. Null has the numbers copied.
  virtual std::unique_ptr<Buffer> borrow(ir::Element /*element*/, std::uint64_t /*count*/, void* /*memory*/) {
    return nullptr;
  }

  /// Brackets the launches of a pipeline.
  virtual void gather(bool /*on*/) noexcept {}

  /// Whether its programs heed `Launch::timer`. It is asked once, when a profile first needs to know.
  virtual bool has_timers() { return false; }

  /// Whether `compile` may be given `ir::Op::native`.
  virtual bool runs_glsl() { return false; }
  /// Whether `compile` may be given `ir::Op::atomic`, and with it a kernel that has no outputs.
  virtual bool changes_inputs() { return false; }
  /// Whether `compile` may be given a scheduled kernel, as scan and sort make.
  virtual bool runs_groups() { return false; }

  /// For a device that schedules programs. It declines stages that it cannot run as one launch, or that would run
  /// faster one by one. It is asked about many programs, so it compiles nothing.
  virtual void require_fusible(const ir::Program& /*stages*/) {
    throw Error(POLYKERN_UNSUPPORTED, "it fuses no stages");
  }
  /// For a program that `require_fusible` took. A launch has the program's inputs, scalars and outputs, and the grid of
  /// its last stage.
  virtual std::unique_ptr<Program> compile_fused(const ir::Program& stages);
  /// As `load`.
  virtual std::unique_ptr<Program> load_fused(const ir::Program& /*stages*/, std::string_view /*saved*/) {
    return nullptr;
  }

  /// For a backend that can share the caller's GL objects. `write_texture` gives the new texture's name.
  virtual void read_texture(const polykern_texture& texture, Buffer& into);
  virtual std::uint32_t write_texture(const polykern_texture& texture, Buffer& from);

  /// All that saved programs depend on besides the plugin's build and its options: the device, the driver's version
  /// and the limits. While it is empty, no program is saved.
  virtual std::string identity() { return {}; }
  /// From what `Program::save` gave for this kernel. Null, or an exception, has the kernel compiled afresh.
  virtual std::unique_ptr<Program> load(const ir::Kernel& /*kernel*/, std::string_view /*saved*/) { return nullptr; }
};

/// A device that could be opened.
struct DeviceInfo {
  polykern_device_kind kind = POLYKERN_SOFTWARE_GPU;
  std::string name{};
  std::string driver{};
};

/// Each backend defines these two.
std::vector<DeviceInfo> list_devices();
std::unique_ptr<Device> open_device(std::uint32_t index, const Properties& options);

/// A backend may define this too, to give only the first of its devices if the rest are software GPUs.
std::vector<DeviceInfo> list_hardware();

/// And this. The kernel is as for `Device::compile`, and the result may be binary.
std::string export_kernel(const ir::Kernel& kernel, std::string_view target);

}  // namespace polykern::backend
