// Gives the chains of `if_`, `else_if_` and `else_` in a trace their meaning.
#pragma once

#include <cstdint>
#include <set>

#include "ir/kernel.hpp"

namespace polykern::core {

/// `marks` are the slots of `trace::branch` and `trace::skip_since`. No store to one is left.
void finish_branches(ir::Kernel& kernel, const std::set<std::uint32_t>& marks);

}  // namespace polykern::core
