// An open device as the rest of the library uses it: a driver, with its pool and its launches in flight.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/driver.hpp"
#include "core/pool.hpp"
#include "core/timeline.hpp"

namespace polykern::core {

/// Why a backend does not run something; null if it does. It is shared, so that a call that passes a backend by copies
/// no text.
using Refusal = std::shared_ptr<const std::string>;

/// Safe to use from several threads. A call that runs out of memory is tried again with the pool emptied, unless it
/// changes an input. One that loses the device retires the backend. Failures are thrown as `BackendError`.
class Backend {
 public:
  static constexpr std::size_t kMaxIdleBlocks = 256;
  /// A caller that is this many launches ahead of the device waits.
  static constexpr Moment kMaxInFlight = 4096;
  /// A driver keeps a freed buffer until the launches that use it are done. So each time that this much has been freed,
  /// the caller waits for the launches from before the last such time.
  static constexpr std::size_t kFreedBytesToAWait = std::size_t{32} << 20;
  /// The most that `rescue` copies, so that a program with large tensors still exits quickly.
  static constexpr std::size_t kMaxRescuedBytes = std::size_t{256} << 20;

  Backend(std::string name, std::unique_ptr<Driver> driver, std::size_t max_idle_blocks = kMaxIdleBlocks);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Why it takes no more work.
  [[nodiscard]] Refusal retired();
  /// Whether its driver cannot be called any more in this process, which retires it too.
  [[nodiscard]] bool is_gone() const { return !driver_->gone().empty(); }
  Capabilities capabilities();

  Block take(DType dtype, std::size_t count);
  /// The same memory as a block of this backend, if it can work on that.
  std::optional<Block> borrow(Block memory);
  void give_back(const Block& block) noexcept;
  void upload(const Block& block, const void* data);
  void download(const Block& block, void* data);
  /// Without the host, and says whether it can.
  bool copy(const Block& from, const Block& to);

  void read_texture(const polykern_texture& texture, const Block& block);
  void write_texture(const Block& block, polykern_texture& texture);

  std::unique_ptr<Program> compile(Code& code);
  /// Waits only if the kernel itself may fail. `immediate` says that this device finishes a launch in the call.
  Moment launch(const Program& program, const polykern_launch& launch, bool immediate);
  void gather(bool on) noexcept { driver_->gather(on); }
  [[nodiscard]] Moment latest() const { return timeline_.latest(); }
  /// Waits for the launches up to a moment. If one failed, the backend retires and this throws.
  void settle(Moment moment);
  /// Copies the blocks in use to the host, the smallest first, so that `download` still works once the driver is gone.
  void rescue();

 private:
  template <typename Call>
  auto guarded(Call call, bool repeatable = true);
  void retire(const std::string& reason);

  std::string name_;
  std::unique_ptr<Driver> driver_;
  Pool pool_;
  Timeline timeline_;
  std::atomic<Moment> last_freeing_ = 0;
  std::once_flag retiring_;
  Refusal reason_;  ///< Set once, before `retired_`.
  std::atomic<bool> retired_ = false;
  std::map<polykern_buffer*, std::vector<std::byte>> rescued_;  ///< Read only once the driver is gone.
};

/// The `reference` backend, whose memory also holds tensors that no other backend has needed yet.
const std::shared_ptr<Backend>& host();

}  // namespace polykern::core
