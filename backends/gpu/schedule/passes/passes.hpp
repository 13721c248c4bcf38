// The passes that apply a schedule, but for the tiling ones, which have headers of their own.
// Each is explained at the top of its own file.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/kernel.hpp"

namespace polykern::gpu {

/// Whether it is an `if` without an `else` that ends in a `break`.
bool is_exit(const ir::Instruction& branch);

ir::Kernel split_exits(const ir::Kernel& kernel);

/// It gives the kernel as it is if the code would grow too long, or too many indices would still vary.
ir::Kernel arrays_to_registers(const ir::Kernel& kernel);

/// Two cell kernels, if there is such a loop. The first's outputs are further inputs of the second.
std::optional<std::array<ir::Kernel, 2>> share_loops(const ir::Kernel& kernel);

/// The result still computes one cell, for `Coarsener` to place, but with the operations of a scheduled kernel.
ir::Kernel cross_thread_reduction(const ir::Kernel& kernel, const Schedule& schedule, const DeviceModel& device);

/// A loop with a long body gets a lower factor. One that `suits_batched_exits` is left for that pass.
ir::Kernel unroll_partly(const ir::Kernel& kernel, std::uint32_t factor);

bool suits_batched_exits(const ir::Instruction& loop);
ir::Kernel batch_exits(const ir::Kernel& kernel, std::uint32_t batch);

ir::Kernel share_divisions(const ir::Kernel& kernel);

/// For a scheduled kernel that stores to each slot before it loads it.
ir::Kernel repeat_tiles(const ir::Kernel& kernel, Extent rounds);

/// For a scheduled kernel with flat i32 accesses. A wide access moves 4 to 16 bytes: one word of 8- or 16-bit elements,
/// and always four of a shared slot. Inputs and outputs are widened only if `buffers_too`.
ir::Kernel vectorize_accesses(const ir::Kernel& kernel, bool buffers_too);

}  // namespace polykern::gpu
