#include "backends/gpu/runtime/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "backends/common/errors.hpp"

namespace polykern::gpu {

std::optional<std::uint64_t> whole_number(const std::string& text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

void lower(std::string_view backend, std::span<const Limit> limits, const backend::Properties::value_type& option,
           std::string_view others) {
  const auto& [name, text] = option;
  const auto limit = std::ranges::find(limits, name, &Limit::name);
  if (limit == limits.end()) {
    std::string known(others);
    for (const Limit& one : limits) known += fmt::format(", {}", one.name);
    backend::reject("{} has no option '{}'; it has {}", backend, name, known);
  }
  const std::optional<std::uint64_t> value = whole_number(text);
  if (!value || *value < limit->least)
    backend::reject("{}'s option '{}' takes a whole number from {} up, not '{}'", backend, name, limit->least, text);
  *limit->value = std::min(*limit->value, *value);
}

backend::Properties describe(std::span<const Limit> limits) {
  backend::Properties properties;
  for (const Limit& limit : limits) properties.emplace_back(limit.name, std::to_string(*limit.value));
  return properties;
}

backend::Properties with_launch_limits(backend::Properties properties, LaunchLimits limits) {
  properties.emplace_back("launch_tensors", std::to_string(limits.tensors));
  properties.emplace_back("launch_outputs", std::to_string(limits.outputs));
  properties.emplace_back("launch_scalars", std::to_string(limits.scalars));
  return properties;
}

void require_at_most(std::uint64_t needed, std::uint64_t limit, std::string_view what) {
  if (needed <= limit) return;
  backend::decline("the kernel needs {} {}, and the device allows {}", needed, what, limit);
}

}  // namespace polykern::gpu
