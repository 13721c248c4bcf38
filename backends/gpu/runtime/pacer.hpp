// A desktop resets a GPU that one submission keeps busy for about two seconds, so a long launch goes in pieces.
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

/// What the length of a kernel's launches depends on.
struct Workload {
  double instructions = 0;  ///< The most that a cell runs; infinite if that is not known.
  std::vector<std::uint32_t> ranks{};
  std::vector<ir::Type> scalars{};

  static Workload of(const ir::Kernel& kernel);
  /// Two launches give the same if their sizes and scalars lie between the same powers of two.
  [[nodiscard]] std::uint64_t magnitudes(const backend::Launch& launch) const;
};

void fields(auto& io, ir::Is<Workload> auto& it) { io(it.instructions, it.ranks, it.scalars); }

/// The seconds that one of a shader's cells took, by `Workload::magnitudes`. One launch at a time may use it.
using Timings = std::map<std::uint64_t, double>;

/// One shader's work in one launch, which can be cut between any two of its units.
struct Job {
  const Workload& workload;
  const backend::Launch& launch;
  Timings& timings;
  double cells = 0;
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
  virtual std::chrono::duration<double> now() { return std::chrono::steady_clock::now().time_since_epoch(); }
};

/// What `submission_ms` is on a device that has a watchdog: a tenth of its timeout, since cells differ.
inline constexpr std::uint64_t kSubmissionMs = 200;
/// And on one that has none.
inline constexpr std::uint64_t kUnwatchedMs = 86'400'000;

/// The instructions that any device with so many multiprocessors runs in this time.
double sure_instructions(std::uint64_t cores, std::uint64_t milliseconds);

/// A device has one. Safe to use from several threads.
class Pacer {
 public:
  /// Records the units from `begin` up to `end`.
  using Start = std::function<void(std::uint64_t begin, std::uint64_t end)>;

  Pacer(std::uint64_t cores, std::uint64_t submission_ms);

  /// Starts each unit once, in order.
  void run(const Job& job, Submitter& device, const Start& start);

 private:
  /// Before work of this length is recorded: ends the submission if that would make it too long.
  void make_room(double seconds, Submitter& device);
  /// Gives the seconds that a unit took.
  double run_timed(const Job& job, std::uint64_t fewest, Submitter& device, const Start& start) const;

  double limit_;  ///< In seconds.
  double sure_instructions_;
  double wave_;  ///< The invocations that run at once. Fewer would finish no sooner.
  std::atomic<double> recorded_ = 0;
};

}  // namespace polykern::gpu
