// For a target without 64-bit types: each 64-bit integer becomes two u32, the low one first, and all stays exact. So
// does an f64 that is only moved, chosen or bitcast. What the ranges prove to fit 32 bits is computed in 32.
//
//   in0: i64[n]   out0: i64[]          in0: u32[n, 2]   out0: u32[2]
//   %1 = read 0 [%x]           =>      %1 = read 0 [%x, 0]      %2 = read 0 [%x, 1]
//   emit 0.0, (add %1, 1)              %3 = add %1, 1           %4 = add %2, (select (lt %3, %1), 1, 0)
//                                      emit 0.0, %3             emit 0.1, %4
//
// A tensor keeps its bytes, and gains a last axis of 2. A scalar becomes two scalars in a row.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Not if the kernel computes in f64, or if its cells could see or leave an element that another has half changed.
bool is_splittable(const Kernel& kernel);

/// Nothing if the kernel has no 64-bit type, or is not splittable. It does best on a simplified kernel, and leaves dead
/// code behind.
std::optional<Kernel> split_integers(const Kernel& kernel);

/// The scalars of the split kernel, from those of `kernel`.
std::vector<std::uint64_t> split_scalars(const Kernel& kernel, const std::uint64_t* bits);

}  // namespace polykern::ir
