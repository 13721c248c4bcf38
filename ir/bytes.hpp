// The IR as versioned bytes: the form in which it crosses to a plugin.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// A scheduled kernel's bytes begin differently, and only `from_plugin_bytes` takes them.
std::vector<std::uint8_t> to_bytes(const Kernel& kernel);

/// The kernel comes back verified. Throws `InvalidKernel` for anything else, and for what only a later release knows.
Kernel from_bytes(std::span<const std::uint8_t> bytes);

/// The same for what a plugin is given: a structured cell kernel, or a scheduled kernel.
Kernel from_plugin_bytes(std::span<const std::uint8_t> bytes);

}  // namespace polykern::ir
