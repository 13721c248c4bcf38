// What the table and the trace call an entry.
#pragma once

#include <polykern/profile.hpp>

#include <string>

namespace polykern::core {

/// "blur" for a launch, and otherwise "upload for blur", or without a name just "upload".
inline std::string label_of(const Profile::Entry& entry) {
  if (entry.kind == Profile::Kind::launch) return entry.name;
  return std::string(to_string(entry.kind)) + (entry.name.empty() ? "" : " for " + entry.name);
}

}  // namespace polykern::core
