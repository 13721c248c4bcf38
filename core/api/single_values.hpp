// Tensors of one element that a call gives for a kernel's numbers and booleans.
#pragma once

#include <polykern/argument.hpp>

#include <span>
#include <vector>

#include "core/kernel/source.hpp"

namespace polykern::core {

/// Gives the arguments, where each such tensor has rank 0 and its parameter's type, as `FixedSource` takes it. They are
/// in `changed` if that takes any change. Throws `InvalidError` for a tensor of the wrong kind of number.
std::span<const Argument> with_fitted_singles(const KernelSource& source, std::span<const Argument> arguments,
                                              std::vector<Argument>& changed);

/// The arguments with a number in place of each such tensor. A kernel that is saved for them takes both.
std::vector<Argument> without_singles(const KernelSource& source, std::vector<Argument> arguments);

}  // namespace polykern::core
