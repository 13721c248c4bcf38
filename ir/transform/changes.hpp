// The passes that bring a kernel which changes its inputs close to one that only has results, for a backend to
// schedule. Each takes a structured cell kernel, and is explained at the top of its own file.
#pragma once

#include <array>
#include <optional>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Afterwards the kernel may `read` an input that it changes, so the result is not for a front end or another backend.
Kernel promote_elements(const Kernel& kernel);

/// Two cell kernels, if a loop comes before all changes. The first changes nothing, and its outputs are further inputs
/// of the second.
std::optional<std::array<Kernel, 2>> split_before_changes(const Kernel& kernel);

}  // namespace polykern::ir
