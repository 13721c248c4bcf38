// Decides whether a call runs on the host or goes to the ranking, which a GPU heads.
//
// Whether to start a GPU is the problem of renting or buying skis. Calls run on the host, while an account adds up what
// a GPU would have saved. When that and the calls to be expected pay for its start-up, the `Device` moves, for good.
// From then on a call stays on the host only if it is done there before a GPU would have begun. A call never takes a
// tensor away from a GPU, so data does not go back and forth.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "core/device/candidates.hpp"
#include "core/device/demand.hpp"
#include "core/device/launch_clock.hpp"

namespace polykern::core {

/// How many times its estimate some work has lately taken on the host. Threads may share it, and lose a sample.
class Slowdown {
 public:
  [[nodiscard]] double factor() const { return factor_.load(std::memory_order_relaxed); }
  void add_sample(double estimated, double measured);

 private:
  std::atomic<double> factor_ = 1;
  std::atomic<double> latest_ = 1;
  std::atomic<double> before_latest_ = 1;
};

/// Safe to use from several threads.
class Placement {
 public:
  explicit Placement(Candidates& candidates);

  /// False if every call goes to the ranking: the program has chosen the backends, or there has proved to be no GPU.
  [[nodiscard]] bool is_choosing() const { return phase_ != Phase::ranked; }
  /// The memory that a new tensor goes to. For a GPU that is the host's, so that the tensor outlives a lost device.
  const std::shared_ptr<OpenDevice>& home_for(std::size_t bytes);
  /// The program reads a tensor, which it would have had to wait for on a GPU.
  void note_read(std::size_t bytes);
  /// Opens the best device, and leaves the host only what is too short for that.
  void move(std::string_view why);

 private:
  friend class Route;

  enum class Phase : std::uint8_t { on_host, moved, ranked };

  Candidate& host();
  /// Null for the ranking.
  Candidate* choose(const Demand& demand, double slowdown);
  /// Moves if the call makes the program heavy.
  bool leaves_host(const Demand& demand, double on_host);
  /// Moves if this much more makes the account pay for the start-up.
  bool pays_to_move(double expected_gain);
  void credit(double gain);

  Candidates& candidates_;
  std::atomic<Phase> phase_;
  std::atomic<Candidate*> host_ = nullptr;
  std::atomic<bool> explained_ = false;
  /// What a GPU would have saved up to the latest read, and since. A stretch between two reads that it would have made
  /// slower counts for nothing, so that small calls do not hide heavy ones among them.
  std::atomic<double> saved_ = 0;
  std::atomic<double> saved_since_read_ = 0;
};

/// The devices that one call tries, in order. While it lives, the calls that its thread makes for it on the same
/// `Device` take the same route, so that an operation or a pipeline runs in one place.
class Route {
 public:
  /// `describe` gives a `Demand`, and is called only if there is a choice. With a `slowdown`, the call may be timed.
  template <typename Describe>
  Route(Placement& placement, Slowdown* slowdown, const Describe& describe) : placement_(placement) {
    if (placement.is_choosing() && !follow_outer()) begin(describe(), slowdown);
  }
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route();

  /// The host, if that is tried before the ranking.
  [[nodiscard]] Candidate* host() const { return host_; }
  /// Null past the last.
  [[nodiscard]] Candidate* at(std::size_t rank) const { return placement_.candidates_.at(rank, host_); }
  [[nodiscard]] Candidate* first_usable() const { return placement_.candidates_.first_usable(host_); }
  /// For a call that can move part of the way through. Leaves the host, and says so, if it has turned out heavy.
  bool outgrows_host();

 private:
  bool follow_outer();
  void begin(const Demand& demand, Slowdown* slowdown);

  Placement& placement_;
  Candidate* host_ = nullptr;
  // These are set in a route that made the choice.
  std::optional<Demand> demand_;
  const Route* outer_ = nullptr;
  Slowdown* slowdown_ = nullptr;
  std::optional<LaunchClock> clock_;
};

}  // namespace polykern::core
