#include "core/device/plugin_files.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/device/raw_device.hpp"
#include "core/process/log.hpp"

namespace polykern::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "libpolykern_";

fs::path directory_beside_library() {
  Dl_info library{};
  if (dladdr(&kPrefix, &library) == 0) return {};
  std::error_code error;
  const fs::path file = fs::canonical(library.dli_fname, error);
  return error ? fs::path() : file.parent_path() / "polykern";
}

// The loader may know the library by a relative name, so this is found before the program can change directory.
const fs::path kBesideLibrary = directory_beside_library();

[[noreturn]] void refuse(const fs::path& file, std::string_view problem) {
  throw BackendError(POLYKERN_UNSUPPORTED, fmt::format("{} {}", file.string(), problem));
}

/// dlopen maps whatever the header promises, and dies of SIGBUS if the file is shorter. Its section table comes last.
bool is_cut_short(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  ElfW(Ehdr) header{};
  if (!stream.read(reinterpret_cast<char*>(&header), sizeof header)) return false;
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  const std::streamoff size = stream.seekg(0, std::ios::end).tellg();
  return std::cmp_less(size, header.e_shoff + (std::uint64_t{header.e_shnum} * header.e_shentsize));
}

template <typename... Entries>
bool all_set(Entries... entries) {
  return ((entries != nullptr) && ...);
}

polykern_plugin_table checked_copy(const fs::path& file, const polykern_plugin_table* given) {
  if (given == nullptr) refuse(file, "gave no table of functions");
  if (given->version != POLYKERN_PLUGIN_VERSION) {
    refuse(file, fmt::format("is for version {} of the plugin interface, and this library has version {}",
                             given->version, POLYKERN_PLUGIN_VERSION));
  }
  polykern_plugin_table table{};
  std::memcpy(&table, given, std::min(given->size, sizeof table));
  if (!all_set(table.list_devices, table.open, table.close, table.capabilities, table.allocate, table.free,
               table.upload, table.download, table.compile, table.release, table.launch, table.wait) ||
      (table.make_timer != nullptr && !all_set(table.free_timer, table.launch_timed, table.read_timer))) {
    refuse(file, "lacks a required function");
  }
  return table;
}

}  // namespace

std::vector<fs::path> plugin_directories(const std::vector<std::string>& own) {
  std::vector<fs::path> directories;
  const auto add = [&](const fs::path& directory) {
    // In other search paths an empty entry is the working directory, which anyone may have written to.
    std::error_code error;
    if (!directory.empty()) directories.push_back(fs::absolute(directory, error));
  };
  for (const std::string& directory : own) add(directory);
  if (const char* variable = secure_getenv("POLYKERN_PLUGIN_PATH")) {
    std::istringstream list(variable);
    for (std::string directory; std::getline(list, directory, ':');) add(directory);
  }
  add(kBesideLibrary);
  return directories;
}

std::map<std::string, fs::path> find_plugins(const std::vector<fs::path>& directories) {
  std::map<std::string, fs::path> plugins;
  for (const fs::path& directory : directories) {
    std::error_code error;
    for (fs::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
      const std::string stem = entry->path().stem();
      if (entry->path().extension() == ".so" && stem.starts_with(kPrefix) && stem != kPrefix) {
        plugins.try_emplace(stem.substr(kPrefix.size()), entry->path());
      }
    }
  }
  return plugins;
}

polykern_plugin_table load_plugin(const fs::path& file) {
  if (is_cut_short(file)) refuse(file, "is cut short");
  // Mesa loads an LLVM of its own, which must not see a plugin's.
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw BackendError(POLYKERN_UNSUPPORTED, dlerror());
  const auto entry = reinterpret_cast<decltype(&polykern_plugin)>(dlsym(library, "polykern_plugin"));
  if (entry == nullptr) refuse(file, "does not export polykern_plugin");
  const polykern_plugin_table table = checked_copy(file, entry());
  log_info("loaded {}", file.string());
  return table;
}

}  // namespace polykern::core
