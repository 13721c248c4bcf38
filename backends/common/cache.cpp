// An entry is the file <directory>/v1/<first digit of its name>/<name>, where the name is the hash of its key. It holds
// a checksum and then the value.
#include "backends/common/cache.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

namespace polykern::backend {
namespace {

namespace fs = std::filesystem;

/// Each of the 16 folders is bounded by itself, so that a write looks at a sixteenth of the entries.
constexpr std::uintmax_t kMaxFolderBytes = std::uintmax_t{8} << 20U;
/// Looking at a full folder takes longer than compiling a small kernel, so only one in 16 of the entries up to this
/// size has it trimmed. Trimming leaves room for the others.
constexpr std::size_t kSmallEntryBytes = std::size_t{16} << 10U;
constexpr std::uintmax_t kTrimmedFolderBytes = kMaxFolderBytes - (64 * kSmallEntryBytes);
/// What a file takes on disk at least.
constexpr std::uintmax_t kBlockBytes = 4096;
constexpr std::size_t kHashDigits = 32;

std::string hash_of(std::string_view first, std::string_view second) {
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(second.data(), second.size(), XXH3_64bits(first.data(), first.size()));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// Tells this build of the plugin from every other.
std::string build_identity() {
  Dl_info library{};
  struct stat file{};
  if (dladdr(&kMaxFolderBytes, &library) == 0 || stat(library.dli_fname, &file) != 0) return {};
  return fmt::format("{} {} {}.{}", library.dli_fname, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

/// Taken as the plugin loads, since an upgrade may replace its file later.
const std::string kBuild = build_identity();

fs::path chosen_directory() {
  if (const char* chosen = secure_getenv("POLYKERN_CACHE_DIR")) return chosen;
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", "polykern"), {"HOME", ".cache/polykern"}}) {
    const char* base = secure_getenv(variable);
    if (base != nullptr && fs::path(base).is_absolute()) return fs::path(base) / below;
  }
  return {};
}

bool is_ours_alone(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

/// Where an entry belongs; empty if there is no cache. Entries hold machine code, so only their user may reach them.
fs::path place_of(std::string_view key) {
  const fs::path chosen = chosen_directory();
  if (chosen.empty() || kBuild.empty()) return {};
  const fs::path root = chosen / "v1";
  std::error_code ignored;
  fs::create_directories(chosen, ignored);
  mkdir(root.c_str(), S_IRWXU);
  struct stat status{};
  if (lstat(root.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || !is_ours_alone(status)) return {};
  const std::string name = hash_of(kBuild, key);
  return root / name.substr(0, 1) / name;
}

/// Removes the entries that have gone unused longest.
void trim(const fs::path& folder) {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error)) {
    const std::uintmax_t size = entry->file_size(error);
    if (!error) entries.emplace_back(entry->last_write_time(error), std::max(size, kBlockBytes), entry->path());
  }
  std::ranges::sort(entries, std::greater{});
  for (std::uintmax_t total = 0; const auto& [used, size, path] : entries) {
    total += size;
    if (total > kTrimmedFolderBytes) fs::remove(path, error);
  }
}

/// Empty unless the entry is this user's. The open file is asked, since whoever may write to the directory above the
/// cache could put another folder in its place at any moment.
std::string read_entry(const fs::path& place) {
  const int file = open(place.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  if (file < 0) return {};
  struct stat status{};
  std::string content;
  if (fstat(file, &status) == 0 && is_ours_alone(status) && std::cmp_less(status.st_size, kMaxFolderBytes)) {
    content.resize(static_cast<std::size_t>(status.st_size));
    if (read(file, content.data(), content.size()) != status.st_size) content.clear();
  }
  close(file);
  return content;
}

/// Passing the limit on file size would end the process with a signal.
bool may_write(std::size_t bytes) {
  rlimit limit{};
  return bytes <= kMaxFolderBytes / 2 && getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

}  // namespace

std::optional<std::string> cached(std::string_view key) {
  const fs::path place = place_of(key);
  const std::string content = read_entry(place);
  if (content.size() < kHashDigits) return std::nullopt;
  std::string value = content.substr(kHashDigits);
  if (!content.starts_with(hash_of(place.filename().native(), value))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(place, fs::file_time_type::clock::now(), ignored);
  return value;
}

void remember(std::string_view key, std::string_view value) {
  const fs::path place = place_of(key);
  if (place.empty() || !may_write(kHashDigits + value.size())) return;
  mkdir(place.parent_path().c_str(), S_IRWXU);
  const std::string content = hash_of(place.filename().native(), value).append(value);
  std::string draft = place.native() + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool written = write(file, content.data(), content.size()) == std::ssize(content);
  if (close(file) != 0 || !written || std::rename(draft.c_str(), place.c_str()) != 0) unlink(draft.c_str());
  if (content.size() > kSmallEntryBytes || place.native().ends_with('0')) trim(place.parent_path());
}

}  // namespace polykern::backend
