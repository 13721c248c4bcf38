#include "core/profile/whole_program.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <system_error>

#include "core/process/api_scope.hpp"
#include "core/process/log.hpp"
#include "core/profile/collector.hpp"

namespace polykern::core {
namespace {

constexpr std::array<std::string_view, 5> kWordsForNothing{"", "0", "off", "no", "false"};
constexpr std::array<std::string_view, 6> kWordsForTable{"1", "on", "yes", "true", "table", "stderr"};

struct WholeProgram {
  std::filesystem::path trace_file;  ///< Empty for a table.
  pid_t process = getpid();
  Collector collector{nullptr};
};

std::atomic<WholeProgram*> whole_program = nullptr;

/// The program may change its directory before it exits.
std::filesystem::path trace_file_for(std::string_view wanted) {
  if (std::ranges::count(kWordsForTable, wanted) > 0) return {};
  std::error_code error;
  const std::filesystem::path file = std::filesystem::absolute(wanted, error);
  return error ? wanted : file;
}

/// Says whether it could, and logs why not.
bool write_trace(const Profile& profile, const std::filesystem::path& path) {
  const std::string text = profile.chrome_trace();
  std::FILE* file = std::fopen(path.c_str(), "we");
  const bool written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file != nullptr && std::fclose(file) == 0 && written) return true;
  const std::string reason = std::generic_category().message(errno);
  write_log(fmt::format("POLYKERN_PROFILE: cannot write {}: {}", path.string(), reason));
  return false;
}

void report(WholeProgram& program) {
  const ApiScope scope;
  const Profile profile = std::move(program.collector).take();
  std::filesystem::path file = program.trace_file;
  const bool is_child = getpid() != program.process;
  if (is_child && profile.entries.empty()) return;
  if (is_child && !file.empty()) file.replace_extension(fmt::format("{}{}", getpid(), file.extension().string()));
  if (!file.empty() && write_trace(profile, file)) return;
  std::string table = to_string(profile);
  table.pop_back();  // The log ends the line.
  write_log(is_child ? fmt::format("in process {}, {}", getpid(), table) : table);
}

/// This runs after the program's exit handlers and static destructors, which may still launch. The devices have given
/// their times by then, before their drivers shut down.
[[gnu::destructor]] void report_at_exit() {
  // A signal handler may have called `exit` in the middle of a call, which holds locks.
  if (whole_program == nullptr || ForkGuard::held()) return;
  try {
    report(*whole_program);
  } catch (const std::bad_alloc&) {
    std::fputs("polykern: POLYKERN_PROFILE: there is no memory for the report\n", stderr);
  }
}

}  // namespace

void profile_whole_program() {
  const char* wanted = secure_getenv("POLYKERN_PROFILE");
  if (wanted == nullptr || std::ranges::count(kWordsForNothing, wanted) > 0) return;
  const ForkGuard guard;
  static std::once_flag starting;
  std::call_once(starting, [&] { whole_program = new WholeProgram{trace_file_for(wanted)}; });
}

}  // namespace polykern::core
