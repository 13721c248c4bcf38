// The IR as versioned bytes: the form in which it crosses to a plugin.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

inline constexpr std::uint32_t kFormatVersion = 1;

/// A scheduled kernel's bytes begin differently, and only `from_plugin_bytes` takes them.
std::vector<std::uint8_t> to_bytes(const Kernel& kernel);

/// The kernel comes back verified. Throws `InvalidKernel` for anything else, a later version included.
Kernel from_bytes(std::span<const std::uint8_t> bytes);

/// The same for what a plugin is given: a structured cell kernel, or a scheduled kernel.
Kernel from_plugin_bytes(std::span<const std::uint8_t> bytes);

}  // namespace polykern::ir
