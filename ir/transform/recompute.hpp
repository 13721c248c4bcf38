// Rematerialises a value of one kernel in the kernel that is being built.
#pragma once

#include <functional>
#include <vector>

#include "ir/builder.hpp"

namespace polykern::ir {

/// Builds a `Recomputable::slice`, and gives its last value. Where `substitute` gives a value for an instruction, as it
/// must for the given ones, that stands in for it. A read keeps its ranges only if `keeps_ranges` says so, since an
/// index may have been in range only because of a branch around it.
Value recompute(Builder& builder, const std::vector<const Instruction*>& slice,
                const std::function<Value(const Instruction&)>& substitute,
                const std::function<bool(const Instruction&)>& keeps_ranges = {});

}  // namespace polykern::ir
