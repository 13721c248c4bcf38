// A kernel as a file: its IR for one signature, with its names, its settings and its tensor constants.
#pragma once

#include <polykern/device.hpp>

#include <memory>
#include <span>
#include <vector>

#include "core/kernel/definition.hpp"

namespace polykern::core {

/// Throws `InvalidError` if the kernel does not take these arguments.
std::vector<std::byte> save_kernel(const Definition& definition, std::span<const Argument> arguments);

struct Loaded {
  std::shared_ptr<const KernelSource> source;
  Settings settings;
};

/// Throws `InvalidError` for anything but a whole and valid file.
Loaded load_kernel(std::span<const std::byte> bytes, const Device& device);

}  // namespace polykern::core
