// A profile as a table:
//
//        time   share    count       each      bytes        rate  timer   backend    launch
//     1.52 ms   98.1%       10     152 us     336 MB    221 GB/s  device  vulkan     blur
//
// The name comes last, so that no length or script of it can shift the numbers.
#include <fmt/format.h>
#include <polykern/profile.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <ostream>
#include <span>
#include <tuple>

#include "core/process/api_scope.hpp"
#include "core/process/printable.hpp"
#include "core/profile/label.hpp"

namespace polykern {
namespace {

constexpr auto kRow = "{:>9} {:>7} {:>8} {:>9} {:>9} {:>10}  {:<7} {:<10} {}\n";

/// With three digits, in the largest of these units that leaves one before the point. Each is 1000 of the one before.
std::string in_units(double amount, std::span<const char* const> units) {
  for (; units.size() > 1 && amount >= 999.5; units = units.subspan(1)) amount /= 1000;
  return amount < 999.5 ? fmt::format("{:.3g} {}", amount, units.front())
                        : fmt::format("{:.0f} {}", amount, units.front());
}

std::string as_time(double seconds) { return in_units(seconds * 1e9, std::array{"ns", "us", "ms", "s"}); }

std::string as_size(double bytes) { return in_units(bytes, std::array{"B", "kB", "MB", "GB", "TB", "PB"}); }

void add_to(Profile::Entry& sum, const Profile::Entry& entry) {
  sum.count += entry.count;
  sum.bytes += entry.bytes;
  sum.seconds += entry.seconds;
}

/// The longest first, and otherwise in the order of the calls.
std::vector<Profile::Entry> summed_by_name(const std::vector<Profile::Entry>& entries) {
  std::vector<Profile::Entry> sums;
  std::map<std::tuple<std::string_view, std::string_view, Profile::Kind, Profile::Timer>, std::size_t> places;
  for (const Profile::Entry& entry : entries) {
    const auto [place, fresh] = places.try_emplace({entry.name, entry.backend, entry.kind, entry.timer}, sums.size());
    fresh ? sums.push_back(entry) : add_to(sums[place->second], entry);
  }
  std::ranges::sort(sums, {}, [](const Profile::Entry& sum) { return std::pair(-sum.seconds, sum.start); });
  return sums;
}

Profile::Entry total_of(const std::vector<Profile::Entry>& entries) {
  Profile::Entry total{.count = 0};
  for (const Profile::Entry& entry : entries) add_to(total, entry);
  return total;
}

std::string section(std::string_view title, const std::vector<Profile::Entry>& entries) {
  if (entries.empty()) return {};
  const double total = total_of(entries).seconds;
  std::string text =
      '\n' + fmt::format(kRow, "time", "share", "count", "each", "bytes", "rate", "timer", "backend", title);
  for (const Profile::Entry& sum : summed_by_name(entries)) {
    const bool has_time = sum.seconds > 0;
    text += fmt::format(kRow, has_time ? as_time(sum.seconds) : "-",
                        has_time ? fmt::format("{:.1f}%", 100 * sum.seconds / total) : "-", sum.count,
                        has_time ? as_time(sum.seconds / static_cast<double>(sum.count)) : "-",
                        sum.bytes > 0 ? as_size(static_cast<double>(sum.bytes)) : "-",
                        sum.rate() > 0 ? as_size(sum.rate()) + "/s" : "-", to_string(sum.timer),
                        core::printable(sum.backend), core::printable(core::label_of(sum)));
  }
  return text;
}

}  // namespace

std::string_view to_string(Profile::Kind kind) {
  return std::array{"launch", "upload", "download", "copy", "compilation"}.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Profile::Timer timer) {
  return std::array{"none", "host", "device", "wait"}.at(static_cast<std::size_t>(timer));
}

std::string to_string(const Profile& profile) {
  const core::ApiScope scope;
  const Profile::Entry all = total_of(profile.entries);
  return fmt::format("{} {} took {}, of {} in all\n{}{}{}", all.count, all.count == 1 ? "launch" : "launches",
                     as_time(all.seconds), as_time(profile.seconds), section("launch", profile.entries),
                     section("transfer", profile.transfers), section("compilation", profile.compilations));
}

std::ostream& operator<<(std::ostream& stream, const Profile& profile) { return stream << to_string(profile); }

}  // namespace polykern
