// Finds and loads the files libpolykern_<name>.so.
#pragma once

#include <polykern/plugin.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace polykern::core {

/// The caller's own directories, then those of POLYKERN_PLUGIN_PATH, then polykern/ beside the library; all absolute.
std::vector<std::filesystem::path> plugin_directories(const std::vector<std::string>& own);

/// Each plugin's name and its first file. Nothing is loaded.
std::map<std::string, std::filesystem::path> find_plugins(const std::vector<std::filesystem::path>& directories);

/// Loads a plugin for good. Optional entries that it lacks are null. Throws `BackendError`.
polykern_plugin_table load_plugin(const std::filesystem::path& file);

}  // namespace polykern::core
