// An entry is the file <directory>/v1/<first digit of its name>/<name>, where the name is the hash of its key. It holds
// a checksum and then the value.
#include "backends/common/cache.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

namespace polykern::backend {
namespace {

namespace fs = std::filesystem;

/// Each of the 16 folders is bounded by itself, so that a write looks at a sixteenth of the entries.
constexpr std::uintmax_t kMaxFolderBytes = std::uintmax_t{8} << 20U;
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
  if (const char* chosen = std::getenv("POLYKERN_CACHE_DIR")) return chosen;
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", "polykern"), {"HOME", ".cache/polykern"}}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && fs::path(base).is_absolute()) return fs::path(base) / below;
  }
  return {};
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
  if (lstat(root.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid()) return {};
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return {};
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
    if (total > kMaxFolderBytes) fs::remove(path, error);
  }
}

}  // namespace

std::optional<std::string> cached(std::string_view key) {
  const fs::path place = place_of(key);
  std::ostringstream stream;
  stream << std::ifstream(place, std::ios::binary).rdbuf();
  const std::string_view content = stream.view();
  if (content.size() < kHashDigits) return std::nullopt;
  const std::string_view value = content.substr(kHashDigits);
  if (!content.starts_with(hash_of(place.filename().native(), value))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(place, fs::file_time_type::clock::now(), ignored);
  return std::string(value);
}

void remember(std::string_view key, std::string_view value) {
  const fs::path place = place_of(key);
  if (place.empty() || value.size() > kMaxFolderBytes / 2) return;
  mkdir(place.parent_path().c_str(), S_IRWXU);
  const fs::path draft = fmt::format("{}.{}", place.native(), gettid());
  std::ofstream file(draft, std::ios::binary);
  file << hash_of(place.filename().native(), value) << value;
  file.close();
  std::error_code error;
  if (file) fs::rename(draft, place, error);
  fs::remove(draft, error);
  trim(place.parent_path());
}

}  // namespace polykern::backend
