// The handles that a pipeline's function used, which tell whether it would still make the same calls.
#pragma once

#include <polykern/detail/handle_watch.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

namespace polykern::core {

/// What has become of a handle. It outlives that.
struct HandleState {
  std::atomic<std::uint64_t> assignments = 0;
  std::atomic<bool> moved_from = false;
  std::atomic<bool> destroyed = false;
};

/// The function reaches a variable (on the stack, static, or captured by value) at the same place each time, so it is
/// enough to watch that. Any other handle is reached through a pointer, as a container's are. It can be replaced
/// without being touched, as by `vector::swap`, so nothing is known until the function has run again.
class Captures {
 public:
  class Collector;

  /// Throws `InvalidError` if a variable has been destroyed, since the function cannot run again either.
  [[nodiscard]] bool unchanged() const;

 private:
  enum class Origin : std::uint8_t {
    variable,
    indirect,
    made,  ///< The function made it. It counts only if the program kept it, and assigns to it.
  };
  struct Use {
    Origin origin = Origin::variable;
    std::uint64_t assignments = 0;
  };

  /// The state of a handle that other threads may be using too.
  static std::shared_ptr<HandleState> state_of(const detail::HandleWatch& handle);

  std::map<std::shared_ptr<HandleState>, Use> uses_;
};

/// Takes down the handles that its thread uses while it lives.
class Captures::Collector {
 public:
  Collector();
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  /// Null if the thread has none.
  static Collector* current();

  /// The memory of a function object that is about to be called.
  void add_closure(std::span<const std::byte> closure) { closures_.push_back(closure); }
  void add_made(const detail::HandleWatch& handle) { made_.insert(&handle); }
  /// Throws `InvalidError` for a captured handle that was moved from.
  void add_use(const detail::HandleWatch& handle);
  void forget_uses() { captures_ = {}; }
  Captures finish() &&;

 private:
  [[nodiscard]] Origin origin_of(const detail::HandleWatch& handle) const;

  std::vector<std::span<const std::byte>> closures_;
  std::set<const detail::HandleWatch*> made_;
  Captures captures_;
};

}  // namespace polykern::core
