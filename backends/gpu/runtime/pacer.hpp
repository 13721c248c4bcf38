// A watchdog resets a GPU that one submission keeps busy for too long, so a long launch goes in pieces.
//
// Most launches are short on any device, by their count of instructions, and are left alone. One that may be long is
// timed once, in growing pieces. Later ones with numbers of about the same size go by that time, and wait for nothing.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "backends/common/backend.hpp"
#include "ir/serial.hpp"

namespace polykern::gpu {

/// What the length of a shader's launches depends on.
struct Workload {
  /// The most that an invocation or a fragment runs, counted after lowering. It is infinite if that is not known.
  double instructions = 0;
  std::vector<std::uint32_t> ranks{};
  std::vector<ir::Type> scalars{};

  /// `kernel` is the one that launches are made for, and so has none of the inputs and scalars that lowering adds.
  static Workload of(const ir::Kernel& kernel, double instructions);
  /// Two launches give the same if their sizes and scalars lie between the same powers of two.
  [[nodiscard]] std::uint64_t magnitudes(const backend::Launch& launch) const;
};

void fields(auto& io, ir::Is<Workload> auto& it) { io(it.instructions, it.ranks, it.scalars); }

/// What a timed launch showed, in seconds.
struct Timing {
  double invocation = 0;  ///< The launch's time, divided among its invocations.
  double piece = 0;       ///< How long a piece should take.
};

/// A shader's, by `Workload::magnitudes`. One launch at a time may use it.
using Timings = std::map<std::uint64_t, Timing>;

/// One shader's work in one launch, which can be cut between any two of its units.
struct Job {
  const Workload& workload;
  const backend::Launch& launch;
  Timings& timings;
  std::uint64_t units = 0;
  double invocations = 0;  ///< In a unit.
};

/// What a pacer needs of a device.
class Submitter : public backend::Object {
 public:
  /// Ends the submission that is being recorded.
  virtual void submit() = 0;
  /// Submits, and waits until all is done.
  virtual void finish() = 0;
  /// Says that the launch that is being recorded is long, so that little is saved by keeping it back for a batch.
  virtual void hurry() {}
  virtual std::chrono::duration<double> now() { return std::chrono::steady_clock::now().time_since_epoch(); }
};

/// What `submission_ms` is on a device that has no watchdog.
inline constexpr std::uint64_t kUnwatchedMs = 86'400'000;

/// A tenth of the time that the watchdog allows, since cells differ.
std::uint64_t default_submission_ms(polykern_device_kind kind);

/// What is assumed of a device until a launch has been timed. The default is a device without a watchdog.
struct Pace {
  double seconds = 0;             ///< Of a submission, or 0 for no limit.
  double sure_instructions = 0;   ///< The slowest such device runs so many in that time.
  double fewest_invocations = 1;  ///< In a piece. Fewer would leave part of the device idle.
  double untimed_submission = 1;  ///< How many launches that are too small to cut may share a submission.

  /// `cores` counts only on a discrete or a software GPU. Any other may be the smallest that there is.
  static Pace of(polykern_device_kind kind, std::uint64_t cores, std::uint64_t submission_ms);
  /// Whether a launch of so many instructions may be cut into pieces.
  [[nodiscard]] bool may_cut(double instructions) const { return seconds > 0 && instructions > sure_instructions; }
};

/// A device has one. Safe to use from several threads.
class Pacer {
 public:
  /// Records the units from `begin` up to `end`.
  using Start = std::function<void(std::uint64_t begin, std::uint64_t end)>;

  explicit Pacer(const Pace& pace) : pace_(pace) {}

  /// Starts each unit once, in order.
  void run(const Job& job, Submitter& device, const Start& start);

 private:
  /// Before work of this length is recorded: ends the submission if that would make it too long.
  void make_room(double seconds, Submitter& device);
  Timing run_timed(const Job& job, std::uint64_t fewest, Submitter& device, const Start& start) const;

  Pace pace_;
  std::atomic<double> recorded_ = 0;
};

}  // namespace polykern::gpu
