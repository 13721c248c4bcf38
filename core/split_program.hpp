// Runs what a backend compiled from `ir::split_integers` of a kernel, on launches that are laid out for the kernel.
#pragma once

#include <memory>

#include "core/driver.hpp"

namespace polykern::core {

/// `kernel` outlives the program.
std::unique_ptr<Program> split_program(const ir::Kernel& kernel, std::unique_ptr<Program> of_words);

}  // namespace polykern::core
