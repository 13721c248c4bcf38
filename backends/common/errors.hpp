// The two errors that a backend throws most, with messages as `fmt::format` takes them.
#pragma once

#include <fmt/format.h>

#include "backends/common/backend.hpp"

namespace polykern::backend {

/// This device cannot do it, and another may.
template <typename... Values>
[[noreturn]] void decline(fmt::format_string<const Values&...> reason, const Values&... values) {
  throw Error(POLYKERN_UNSUPPORTED, fmt::format(reason, values...));
}

/// The caller asked for something that no device could do.
template <typename... Values>
[[noreturn]] void reject(fmt::format_string<const Values&...> reason, const Values&... values) {
  throw Error(POLYKERN_INVALID, fmt::format(reason, values...));
}

}  // namespace polykern::backend
