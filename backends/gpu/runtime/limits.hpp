// A device's limits as numbers that its user may lower, and that a kernel must stay within.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backends/common/backend.hpp"

namespace polykern::gpu {

/// A limit under the name of its option. A flag is 1 or 0.
struct Limit {
  std::string_view name;
  std::uint64_t* value;
  std::uint64_t least;
};

/// An option's value, unless it is not a whole number in decimal.
std::optional<std::uint64_t> whole_number(const std::string& text);

/// Applies one option. Throws if it is malformed, too low to work with, or neither among these nor the `others`, which
/// only the message needs.
void lower(std::string_view backend, std::span<const Limit> limits, const backend::Properties::value_type& option,
           std::string_view others);

backend::Properties describe(std::span<const Limit> limits);

/// The most that the library may fuse into one launch.
struct LaunchLimits {
  std::uint64_t tensors = 0;  ///< Inputs and outputs together.
  std::uint64_t outputs = 0;
  std::uint64_t scalars = 0;
};

/// A device's other capabilities, followed by these.
backend::Properties with_launch_limits(backend::Properties properties, LaunchLimits limits);

/// Declines a kernel that needs more.
void require_at_most(std::uint64_t needed, std::uint64_t limit, std::string_view what);

}  // namespace polykern::gpu
