// What POLYKERN_LOG asks for goes to standard error. Without it, the library prints nothing.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>
#include <utility>

namespace polykern::core {

enum class LogLevel : std::uint8_t { info, debug };

bool logs(LogLevel level);
void write_log(std::string_view text);

template <typename... Values>
void log_info(fmt::format_string<Values...> format, Values&&... values) {
  if (logs(LogLevel::info)) write_log(fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace polykern::core
