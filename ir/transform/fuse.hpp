// Computes one kernel's cells where another would read them, so that the tensor between them never exists.
//
//   producer:  emit (mul (read in0[x]), 2)
//   consumer:  emit (add (read in0[x]), 1)      =>      emit (add (mul (read in1[x]), 2), 1)
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Both kernels are simplified, with fixed shapes, and the consumer's `input` is the producer's only output.
/// It pays if each cell is still computed once, or if the producer is a little arithmetic on single elements.
bool fusing_pays(const Kernel& consumer, std::uint32_t input, const Kernel& producer);

/// For kernels where it pays. The inputs and the scalars are the consumer's, and then the producer's.
Kernel fuse(const Kernel& consumer, std::uint32_t input, const Kernel& producer);

}  // namespace polykern::ir
