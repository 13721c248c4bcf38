// A call reads a range among its arguments where the program has it. These copy it first, where that would show.
#pragma once

#include <polykern/argument.hpp>

#include <span>

namespace polykern::core {

/// For arguments that outlive their call, or a call that runs a function of the program's.
void keep_ranges(std::span<const Argument> arguments);

/// Only those that share memory with a borrowed tensor that the call might write to: an argument, or `output`.
void keep_aliased_ranges(std::span<const Argument> arguments, const Tensor* output = nullptr);

}  // namespace polykern::core
