// Vectorises a reduction: its iterations are shared among neighbouring cells of a helper, which a vector's lanes then
// run side by side. A second helper joins their parts. What the cells of a row have in common is thereby computed once
// for the row.
//
//                                           parts, cell (%lane, %i):  for %t = 0, 1000 step 8 {
//   for %k = 0, 1000 {                                                  $0 += read in0[%x0 + %i, %t + %lane] }
//     $0 += read in0[%x, %k]       =>       totals, cell (%i):        parts[%i, 0] + ... + parts[%i, 7]
//   }                                       cells:                    $0 += totals[%x - %x0]
#pragma once

#include <cstdint>

#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"
#include "ir/analysis/dependence.hpp"

namespace polykern::cpu {

/// The loop whose iterations would be shared: the leading one, or the one inside it if that is all it holds. Null if
/// the iterations must run in order.
const ir::Instruction* loop_to_vectorize(const ir::Kernel& kernel);

/// The axes that anything in a loop follows.
ir::Axes axes_within(const ir::Instruction& loop, const ir::Dependence& dependence);

/// Takes the leading loop, for which `loop_to_vectorize` is not null, out of the cells. `lanes` is a multiple of 4.
TiledKernel vectorize_reduction(TiledKernel tiled, std::int32_t lanes);

}  // namespace polykern::cpu
