// A GPU has atomics on 32-bit integers, and perhaps adds f32. An input that needs any other is seen as u32 words, and
// its atomics try until no other cell has come in between. Afterwards an f32 input has only loads, stores and adds.
// An f64 input keeps its type, and has only loads, stores and exchanges.
//
//                                  store $0, (atomic_at load in0, %i, %valid)
//   %old = atomic max in0[%i], %v  =>  loop: %w = load $0;  %new = bitcast (max (bitcast %w), %v)
//                                        store $0, (atomic_at compare_exchange in0, %i, %valid, %w, %new)
//                                        if (eq (load $0), %w) break
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// It comes before `legalize_arithmetic`, for a device on which no buffer passes 4 GiB.
ir::Kernel expand_atomics(const ir::Kernel& kernel, bool adds_floats);

/// Whether an instruction of a flattened kernel needs one of the device's atomics, where a load or a store will not do.
inline bool is_read_modify_write(const ir::Instruction& access) {
  return access.op == ir::Op::atomic_at && access.atomic() != ir::Atomic::load && access.atomic() != ir::Atomic::store;
}

}  // namespace polykern::gpu
