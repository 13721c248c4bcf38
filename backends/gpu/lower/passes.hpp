// The passes that bring a kernel down to what a GPU has.
// Each is explained at the top of its own file.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// Whether an instruction of a flattened kernel needs one of the device's atomics, where a load or a store will not do.
inline bool is_read_modify_write(const ir::Instruction& access) {
  return access.op == ir::Op::atomic_at && access.atomic() != ir::Atomic::load && access.atomic() != ir::Atomic::store;
}

/// For a target whose own `min` and `max` order the zeros.
ir::Kernel defer_nans(const ir::Kernel& kernel);
ir::Kernel guard_conversions(const ir::Kernel& kernel);
ir::Kernel guard_domains(const ir::Kernel& kernel);
ir::Kernel guard_integers(const ir::Kernel& kernel);
ir::Kernel clear_arrays(const ir::Kernel& kernel);
ir::Kernel pack_outputs(const ir::Kernel& kernel);

}  // namespace polykern::gpu
