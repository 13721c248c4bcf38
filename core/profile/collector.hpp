// The profiles that are being taken, and how the library adds to them. All of it is safe to use from several threads.
#pragma once

#include <polykern/profile.hpp>

#include <chrono>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "core/process/subject.hpp"

namespace polykern::core {

using ProfileClock = std::chrono::steady_clock;

inline double seconds_since(ProfileClock::time_point start) {
  return std::chrono::duration<double>(ProfileClock::now() - start).count();
}

class GrowingProfile;

/// Takes a profile of one `Device`, or with null of all, while it lives. In a forked child it starts afresh.
class Collector {
 public:
  explicit Collector(const LogicalDevice* device);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  /// Afterwards it gets no new entries, but still the times of those that it has.
  void stop();
  [[nodiscard]] Profile take() &&;

 private:
  std::shared_ptr<GrowingProfile> profile_;
};

/// Whether any profile wants the work of the thread's subject. While none is being taken, this costs one load.
bool is_profiled();

/// An entry for the thread's subject in each profile that wants it. It has no time until it is given one.
class ProfileEntry {
 public:
  ProfileEntry(Profile::Kind kind, std::string_view backend, std::size_t bytes, ProfileClock::time_point start);

  void set_time(Profile::Timer timer, double seconds) const;

 private:
  Profile::Kind kind_;
  std::vector<std::pair<std::weak_ptr<GrowingProfile>, std::size_t>> places_;
};

/// While it lives, its thread's launches only move numbers that other work needs, and so count as transfers.
class CopyScope {
 public:
  /// They go by the name of that work, or if it has none by this one.
  explicit CopyScope(std::string_view name) noexcept;
  CopyScope(const CopyScope&) = delete;
  CopyScope& operator=(const CopyScope&) = delete;
  ~CopyScope();

 private:
  SubjectScope subject_;
};

/// For work that is over when the call returns. Work that throws gets no entry.
template <typename Work>
void profiled(Profile::Kind kind, std::string_view backend, std::size_t bytes, const Work& work) {
  if (!is_profiled()) return work();
  const auto start = ProfileClock::now();
  work();
  const double seconds = seconds_since(start);
  ProfileEntry(kind, backend, bytes, start).set_time(Profile::Timer::host, seconds);
}

/// The backend of a copy in the host's memory.
inline constexpr std::string_view kHostMemory = "host";

}  // namespace polykern::core
