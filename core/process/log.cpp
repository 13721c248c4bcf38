#include "core/process/log.hpp"

#include <cstdio>
#include <cstdlib>

namespace polykern::core {

bool logs(LogLevel level) {
  const char* variable = std::getenv("POLYKERN_LOG");
  const std::string_view wanted = variable != nullptr ? variable : "";
  return wanted == "debug" || (wanted == "info" && level == LogLevel::info);
}

void write_log(std::string_view text) { std::fputs(fmt::format("polykern: {}\n", text).c_str(), stderr); }

}  // namespace polykern::core
