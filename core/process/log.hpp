// What POLYKERN_LOG asks for goes to standard error, after the name of the thread's subject.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace polykern::core {

enum class LogLevel : std::uint8_t { info, debug };

/// The facts that the log has given. Safe to use from several threads.
class LogHistory {
 public:
  /// Says whether the line is new.
  bool add(std::string line);

 private:
  /// Beyond this many lines, it starts afresh.
  static constexpr std::size_t kCapacity = 4096;

  std::mutex mutex_;
  std::set<std::string> lines_;
};

bool logs(LogLevel level);
/// For an event, which is news each time.
void write_log(std::string_view text);
/// For a fact, which is left out if the subject's history has it.
void write_log_once(std::string_view text);

template <typename... Values>
void log_info(fmt::format_string<Values...> format, Values&&... values) {
  if (logs(LogLevel::info)) write_log_once(fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace polykern::core
