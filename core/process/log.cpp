#include "core/process/log.hpp"

#include <cstdio>
#include <cstdlib>

#include "core/process/subject.hpp"

namespace polykern::core {

bool LogHistory::add(std::string line) {
  const std::scoped_lock lock(mutex_);
  if (lines_.size() == kCapacity) lines_.clear();
  return lines_.insert(std::move(line)).second;
}

bool logs(LogLevel level) {
  const char* variable = std::getenv("POLYKERN_LOG");
  const std::string_view wanted = variable != nullptr ? variable : "";
  return wanted == "debug" || (wanted == "info" && level == LogLevel::info);
}

void write_log(std::string_view text) {
  const std::string line = fmt::format("polykern: {}\n", with_name(current_subject().name, text));
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void write_log_once(std::string_view text) {
  const Subject& subject = current_subject();
  if (subject.history == nullptr || subject.history->add(with_name(subject.name, text))) write_log(text);
}

}  // namespace polykern::core
