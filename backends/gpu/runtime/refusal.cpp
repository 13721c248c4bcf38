#include "backends/gpu/runtime/refusal.hpp"

#include <algorithm>
#include <array>

namespace polykern::gpu {
namespace {

/// Compilers have no code for running out of something, so only their words tell.
constexpr std::array kWordsForLimits{"exceed",        "exhausted", "gl_max",   "limit",    "maximum",
                                     "out of memory", "overflow",  "resource", "too big",  "too complex",
                                     "too deep",      "too large", "too long", "too many", "too much"};

bool speaks_of_a_limit(std::string log) {
  for (char& letter : log) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return std::ranges::any_of(kWordsForLimits, [&](const char* words) { return log.find(words) != std::string::npos; });
}

}  // namespace

backend::Error refusal(std::string_view shader, const std::string& message) {
  // `ir::Op::native` calls functions named so, and no other name in a generated shader begins in this way.
  const bool has_users_code = shader.find("native_") != std::string_view::npos;
  return {has_users_code || speaks_of_a_limit(message) ? POLYKERN_UNSUPPORTED : POLYKERN_FAULT, message};
}

}  // namespace polykern::gpu
