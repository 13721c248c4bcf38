#include "backends/gpu/runtime/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace polykern::gpu {

void lower(std::string_view backend, std::span<const Limit> limits, const backend::Properties::value_type& option,
           std::string_view others) {
  const auto& [name, text] = option;
  const auto limit = std::ranges::find(limits, name, &Limit::name);
  if (limit == limits.end()) {
    std::string known(others);
    for (const Limit& one : limits) known += fmt::format(", {}", one.name);
    throw backend::Error(POLYKERN_INVALID, fmt::format("{} has no option '{}'; it has {}", backend, name, known));
  }
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < limit->least) {
    throw backend::Error(POLYKERN_INVALID, fmt::format("{}'s option '{}' takes a whole number from {} up, not '{}'",
                                                       backend, name, limit->least, text));
  }
  *limit->value = std::min(*limit->value, value);
}

backend::Properties describe(std::span<const Limit> limits) {
  backend::Properties properties;
  for (const Limit& limit : limits) properties.emplace_back(limit.name, std::to_string(*limit.value));
  return properties;
}

void require_at_most(std::uint64_t needed, std::uint64_t limit, std::string_view what) {
  if (needed <= limit) return;
  throw backend::Error(POLYKERN_UNSUPPORTED,
                       fmt::format("the kernel needs {} {}, and the device allows {}", needed, what, limit));
}

}  // namespace polykern::gpu
