// The devices that a `Device` may use, best first.
#pragma once

#include <polykern/device.hpp>

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "core/device/backend.hpp"

namespace polykern::core {

/// The ranking is worked out only as far as it is asked for, so a plugin behind a working GPU is never loaded.
/// Safe to use from several threads.
class Candidates {
 public:
  /// Loads nothing. Throws `InvalidError` for an unknown name.
  explicit Candidates(const DeviceOptions& options);

  /// Whether the program has left the order to the library.
  [[nodiscard]] bool is_default() const { return is_default_; }
  /// Null past the last. `first` is put before all others.
  Candidate* at(std::size_t rank, Candidate* first = nullptr);
  /// Null if none is usable.
  Candidate* first_usable(Candidate* first = nullptr);
  /// `cpu`, or without that the interpreter. It loads no other backend.
  Candidate& host();
  /// Allowed or not. Throws `BackendError`.
  polykern_plugin_table plugin(std::string_view name) { return backend_named(name).plugin(); }
  /// Those that the ranking has reached so far.
  std::vector<Candidate*> reached();
  Info info();

 private:
  /// Within a tier, the order of the backends comes before the kind of device.
  enum class Tier : std::uint8_t { hardware, cpu, software, interpreter };

  /// Adds some of a backend's devices to the ranking: one, those of a tier, or all.
  struct Selector {
    Backend* backend = nullptr;
    std::optional<std::size_t> index{};
    std::optional<Tier> tier{};
  };

  static Tier tier_of(const Candidate& candidate);
  void find_backends(const DeviceOptions& options);
  Backend& backend_named(std::string_view name);
  Selector parse_selector(std::string_view text);
  void take(const Selector& selector);

  bool is_default_ = false;
  std::mutex mutex_;
  std::deque<Backend> backends_;    ///< In their order within a tier.
  std::deque<Selector> selectors_;  ///< Those not yet taken.
  std::vector<Candidate*> ranked_;
};

/// Throws `DeclinedError`, with a line for each reason.
[[noreturn]] void decline(const std::vector<Fallback>& reasons, std::string_view work = "run this kernel");

/// Whether the same work in another form is worth a try: some backend declined it, and did not just fail.
bool worth_retrying(const DeclinedError& error);

}  // namespace polykern::core
