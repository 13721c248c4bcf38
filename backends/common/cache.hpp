// A cache on disk, for what is slow to find out: compiled code, probe results, tuned schedules.
//
// An entry belongs to the plugin file that wrote it, so another build never sees it. The key must hold all else that
// the value depends on. An entry that is missing, damaged or cannot be written is no error.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace polykern::backend {

/// Keys and values are any bytes. Both functions are safe beside other threads and processes.
std::optional<std::string> cached(std::string_view key);
void remember(std::string_view key, std::string_view value);

}  // namespace polykern::backend
