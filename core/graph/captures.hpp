// The handles that a pipeline's function used, which tell whether it would still make the same calls.
#pragma once

#include <polykern/detail/handle_watch.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace polykern::core {

/// What has become of a handle. It outlives that.
struct HandleState {
  std::atomic<std::uint64_t> assignments = 0;
  std::atomic<bool> moved_from = false;
  std::atomic<bool> destroyed = false;
  /// A function makes thousands of handles, so they have one state between them, of which only `assignments` counts.
  bool is_common = false;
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
    made,  ///< The function made them. They count only if the program kept one, and assigns to it.
  };
  struct Use {
    Origin origin = Origin::variable;
    std::uint64_t assignments = 0;
  };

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
  [[nodiscard]] const std::shared_ptr<HandleState>& state_of_made() const { return made_; }
  /// Throws `InvalidError` for a captured handle that was moved from.
  void add_use(const detail::HandleWatch& handle);
  void forget_uses() { captures_ = {}; }
  /// For handles that the library keeps, whose changes it follows in other ways.
  template <typename Work>
  auto unwatched(const Work& work) {
    Captures kept = std::exchange(captures_, {});
    auto result = work();
    captures_ = std::move(kept);
    return result;
  }
  Captures finish() &&;

 private:
  /// Other threads may be using the handle too.
  [[nodiscard]] std::shared_ptr<HandleState> state_of(const detail::HandleWatch& handle) const;
  [[nodiscard]] Origin origin_of(const detail::HandleWatch& handle) const;

  std::vector<std::span<const std::byte>> closures_;
  std::shared_ptr<HandleState> made_ = std::make_shared<HandleState>();
  Captures captures_;
};

}  // namespace polykern::core
