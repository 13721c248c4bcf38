#include "tools/conformance/features.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

namespace polykern::tools {
namespace {

/// A device has the feature only if the capability has this value.
struct Condition {
  std::string_view feature;
  std::string_view capability;
  std::string_view value;
};

constexpr auto kConditions = std::to_array<Condition>({
    {"f64", "f64", "1"},
    {"f64", "i64", "1"},  // The functions of doubles work on their bits.
    {"f64_atomics", "f64_atomics", "1"},
    {"scatter", "scatter", "yes"},
    {"long_loops", "loop_budget", "none"},
});

}  // namespace

void require_known(const Features& features) {
  for (const std::string& feature : features) {
    if (std::ranges::count(kConditions, feature, &Condition::feature) == 0)
      throw std::runtime_error("the feature '" + feature + "' is none of f64, f64_atomics, scatter and long_loops");
  }
}

Features features_lacking(const DeviceInfo& device) {
  Features lacking;
  for (const auto& [name, value] : device.capabilities) {
    for (const Condition& condition : kConditions) {
      if (name == condition.capability && value != condition.value) lacking.emplace(condition.feature);
    }
  }
  return lacking;
}

}  // namespace polykern::tools
