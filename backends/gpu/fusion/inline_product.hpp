// Computes a product's cells within the loop that reduces them, so that it is never stored. The product's own loop is
// written out, and the operand that belongs to the consumer's cell stays in registers. All invocations need the same
// elements of the other operand, which `broadcast_reads` gives them.
//
//   t2[y, x] = for %k = 0, 32 { $0 += A(read t0[%y, %k], read t1[%x, %k]) }
//   t3[x]    = for %j = 0, 256 { $0 = min $0, (read t2[%x, %j]) }
//
//   =>      %a0 ... %a31 = read t0[%x, 0 ... 31]
//           for %j = 0, 256 { $0 = min $0, A(%a0, read t1[%j, 0]) + ... + A(%a31, read t1[%j, 31]) }
#pragma once

#include <optional>

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/program/program.hpp"

namespace polykern::gpu {

struct InlinedProduct {
  ir::Kernel kernel{};  ///< A cell kernel with the program's inputs, scalars and outputs.
  Schedule schedule{};  ///< Its tile is a part of one row.
};

/// Nothing, for stages of another kind, or if the product is faster in tiles of its own.
std::optional<InlinedProduct> inline_product(const ir::Program& program, const DeviceModel& device);

}  // namespace polykern::gpu
