// Runs what a backend compiled from `ir::split_integers` of a kernel, on launches that are laid out for the kernel.
#pragma once

#include <memory>

#include "core/device/raw_device.hpp"

namespace polykern::core {

/// `kernel` outlives the program.
std::unique_ptr<DeviceProgram> split_program(const ir::Kernel& kernel, std::unique_ptr<DeviceProgram> of_words);

}  // namespace polykern::core
