// ESSL 1.00 promises only array indices that are made of constants and loop counters, and has no constant arrays.
// This turns any other access into comparisons. Afterwards every index is in range, and no table is used.
//
//   %1 = load $0[%0]      =>      %1 = select (lt %0, 1), (load $0[0]), (load $0[1])
//   store $0[%0], %1      =>      store $0[0], (select (eq %0, 0), %1, (load $0[0])); ...
//
// For a long array, a loop first finds the block of 16 that holds the index.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gles2::texels {

/// The kernel has been through `bound_loops`. Without `counter_indices`, only constants remain as indices.
ir::Kernel index_by_selection(const ir::Kernel& kernel, bool counter_indices);

}  // namespace polykern::gles2::texels
