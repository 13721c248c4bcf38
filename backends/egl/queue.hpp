// Takes launches in order, and gives them to GL in batches.
//
// A context cannot stay current between calls, because that would keep it from other threads, and can keep libglvnd
// from accepting the host's own. But making it current and letting it go takes longer than many kernels run. So a
// launch that closely follows another is only recorded, and runs when the context is next made current for any reason.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "backends/egl/context.hpp"
#include "backends/egl/timer_queries.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::egl {

/// A context needs one. Safe to use from several threads.
class Queue {
 public:
  explicit Queue(Context& context) : context_(context) {}

  /// ES 2.0 has no fences, so this waits for everything. `confirm` may then throw if work was lost.
  void wait(std::uint64_t ticket, const Command& confirm);
  /// While more calls have said `on` than not, only a full batch is sent. A call that says off sends the rest.
  void gather(bool on) noexcept;

 private:
  friend class Commands;
  using Clock = std::chrono::steady_clock;

  /// Whether the launch that has just been recorded should be sent, along with those before it.
  [[nodiscard]] bool is_due() const;

  Context& context_;
  // The context's lock guards these.
  std::uint64_t issued_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t finished_ = 0;
  Clock::time_point last_sent_;
  int gathering_ = 0;
  TimerQueries timers_;
};

/// The commands of one launch. It holds the context's lock.
class Commands final : public gpu::Submitter {
 public:
  /// Throws as `Current` does if the context is gone.
  explicit Commands(Queue& queue);

  /// The command may run after the launch's call has returned, and a failure then loses the device. So a launch in
  /// which the driver may yet refuse something, such as a program's first, calls `hurry` before.
  void add(Command command);
  /// The same for a dispatch, which counts as the launch's time on the device.
  void add_work(const backend::Launch& launch, Command command);
  /// Makes the context current for the rest of the launch, whose commands then run as they are added.
  const Current& current();
  /// Ends the launch. One that can fail has checked for that already.
  polykern_ticket end();

  void hurry() override { current(); }
  void submit() override { current()->Flush(); }
  void finish() override;

 private:
  Queue& queue_;
  std::scoped_lock<std::recursive_mutex> lock_;
  std::optional<Current> current_;
};

}  // namespace polykern::egl
