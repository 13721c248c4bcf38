// Runs one case and decides how it went.
#pragma once

#include <cstdint>
#include <string>

#include "tools/conformance/case_file.hpp"

namespace polykern::tools {

enum class Outcome : std::uint8_t { passed, failed, declined };

struct Verdict {
  Outcome outcome = Outcome::passed;
  /// What was wrong, or the reason for declining.
  std::string detail{};
};

/// `device` must allow only `backend`, and `lacking` is what it lacks there.
Verdict judge(const Case& test, const Device& device, const std::string& backend, const Features& lacking);

}  // namespace polykern::tools
