// Where the time went: what `Device::profile` gives.
#pragma once

#include <polykern/detail/api.hpp>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace polykern {

/// All that a `Device` did for a while. Each list is in the order of the calls.
struct POLYKERN_API Profile {
  /// A list has this many entries for single events. Later ones are summed by name, so that its memory is bounded.
  static constexpr std::size_t kMostSingleEntries = std::size_t{1} << 17U;

  enum class Kind : std::uint8_t {
    launch,
    upload,    ///< From the host to a GPU.
    download,  ///< From a GPU to the host.
    copy,      ///< Within the memory of the host or of one device.
    compilation,
  };

  /// What measured a time.
  enum class Timer : std::uint8_t {
    none,    ///< Nothing could, as on a device that was lost. The time is then 0.
    host,    ///< The host's clock, around a call that does the work.
    device,  ///< The GPU's own clock.
    wait,    ///< The host's clock, from an idle device until it had finished. This includes the driver's latency.
  };

  /// One launch, transfer or compilation.
  struct Entry {
    /// Of the kernel or the operation that it was for, as in "blur", "sum" or, fused, "blur+sum". It is empty for a
    /// transfer that the program asked for itself.
    std::string name{};
    /// Such as "vulkan". A copy in the host's memory has "host".
    std::string backend{};
    Kind kind = Kind::launch;
    Timer timer = Timer::none;
    /// The thread that asked for it. Threads are numbered from 1.
    std::uint32_t thread = 0;
    /// How many it stands for: 1, except beyond `kMostSingleEntries`.
    std::size_t count = 1;
    /// What was transferred, or the size of a launch's inputs and outputs.
    std::size_t bytes = 0;
    /// When it was asked for, in seconds since the profile began. A GPU may have started on it later.
    double start = 0;
    /// How long it took.
    double seconds = 0;

    /// In bytes a second; 0 without a time.
    [[nodiscard]] double rate() const { return seconds > 0 ? static_cast<double>(bytes) / seconds : 0; }
  };

  /// The launches.
  std::vector<Entry> entries{};
  /// The uploads, downloads and copies.
  std::vector<Entry> transfers{};
  std::vector<Entry> compilations{};
  /// The time on the wall, from the start until all launches had finished.
  double seconds = 0;

  /// JSON that chrome://tracing and Perfetto show as a timeline.
  [[nodiscard]] std::string chrome_trace() const;
};

/// "upload", "device" and so on.
POLYKERN_API std::string_view to_string(Profile::Kind kind);
POLYKERN_API std::string_view to_string(Profile::Timer timer);

/// A table that is summed by name, with the longest times first.
POLYKERN_API std::string to_string(const Profile& profile);
POLYKERN_API std::ostream& operator<<(std::ostream& stream, const Profile& profile);

}  // namespace polykern
