// An open device as the rest of the library uses it: a raw device, with its pool and its launches in flight.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/device/pool.hpp"
#include "core/device/raw_device.hpp"
#include "core/device/timed_launches.hpp"
#include "core/device/timeline.hpp"

namespace polykern::core {

/// Why a device does not run something; null if it does. It is shared, so that a call that passes a device by copies
/// no text.
using Reason = std::shared_ptr<const std::string>;

/// Safe to use from several threads. A call that runs out of memory is tried again with the pool emptied, unless it
/// changes an input. One that loses the device retires it. Failures are thrown as `BackendError`.
class OpenDevice {
 public:
  /// A caller that is this many launches ahead of the device waits.
  static constexpr Timestamp kMaxInFlight = 4096;
  /// A driver keeps a freed buffer until the launches that use it are done. So each time that this much has been freed,
  /// the caller waits for the launches from before the last such time.
  static constexpr std::size_t kFreedBytesPerWait = std::size_t{32} << 20;
  /// The most that `rescue` copies, so that a program with large tensors still exits quickly.
  static constexpr std::size_t kMaxRescuedBytes = std::size_t{256} << 20;

  OpenDevice(std::string name, std::unique_ptr<RawDevice> raw, std::size_t max_idle_bytes = SIZE_MAX);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Why it takes no more work.
  [[nodiscard]] Reason retired();
  /// Makes a small call, which shows a loss that no other has met yet.
  void retire_if_lost();
  /// Whether its driver cannot be called any more in this process, which retires it too.
  [[nodiscard]] bool is_gone() const { return !raw_->gone().empty(); }
  Capabilities capabilities();
  /// Whether it says that it takes scheduled kernels.
  bool runs_groups();

  MemoryBlock take(DType dtype, std::size_t count);
  /// The same memory as a block of this device, if it can work on that.
  std::optional<MemoryBlock> borrow(MemoryBlock memory);
  void give_back(const MemoryBlock& block) noexcept;
  void upload(const MemoryBlock& block, const void* data);
  void download(const MemoryBlock& block, void* data);
  /// Without the host, and says whether it can.
  bool copy(const MemoryBlock& from, const MemoryBlock& to);

  void read_texture(const polykern_texture& texture, const MemoryBlock& block);
  void write_texture(const MemoryBlock& block, polykern_texture& texture);

  std::unique_ptr<DeviceProgram> compile(KernelCode& code);
  /// Throws the reason why the stages of this program, as bytes, are not to be one launch.
  void require_fusible(std::span<const std::uint8_t> stages);
  std::unique_ptr<DeviceProgram> compile_fused(std::span<const std::uint8_t> stages);
  /// Waits only if the kernel itself may fail. `immediate` says that this device finishes a launch in the call.
  /// `bytes` is the size of its inputs and outputs, for a profile.
  Timestamp launch(const DeviceProgram& program, const polykern_launch& launch, bool immediate, std::size_t bytes);
  /// Waits for the launches that profiles have no times for yet, and gives them those.
  void finish_timing() { timed_.finish(); }
  void gather(bool on) noexcept { raw_->gather(on); }
  [[nodiscard]] Timestamp latest() const { return timeline_.latest(); }
  /// Waits for the launches up to a timestamp. If one failed, the device retires and this throws.
  void wait_until(Timestamp timestamp);
  /// Copies the blocks in use to the host, the smallest first, so that `download` still works once the driver is gone.
  void rescue();

 private:
  enum class Groups : std::uint8_t { unknown, no, yes };

  template <typename Call>
  auto guarded(Call call, bool repeatable = true);
  void retire(const std::string& reason);
  /// Does the work, and gives a profile its entry. `kind` is for a block that the host cannot address.
  template <typename Work>
  void transfer(Profile::Kind kind, const MemoryBlock& block, Work work);
  Timestamp start(const DeviceProgram& program, const polykern_launch& launch, bool immediate, DeviceTimer* timer);
  Timestamp start_profiled(const DeviceProgram& program, const polykern_launch& launch, bool immediate,
                           std::size_t bytes);

  std::string name_;
  std::unique_ptr<RawDevice> raw_;
  Pool pool_;
  Timeline timeline_;
  TimedLaunches timed_{timeline_};
  std::atomic<Timestamp> last_freeing_ = 0;
  std::atomic<Groups> groups_ = Groups::unknown;
  std::once_flag retiring_;
  Reason reason_;  ///< Set once, before `retired_`.
  std::atomic<bool> retired_ = false;
  std::map<polykern_buffer*, std::vector<std::byte>> rescued_;  ///< Read only once the driver is gone.
};

/// The device of the `reference` backend, whose memory also holds tensors that no other has needed yet.
const std::shared_ptr<OpenDevice>& host_device();

}  // namespace polykern::core
