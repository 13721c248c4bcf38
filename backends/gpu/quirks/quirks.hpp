// The table of drivers' faults that we work around, and the rest of what a driver does that no query tells.
//
// Some workarounds are so cheap that every driver gets them, and so have no switch. Each is explained where it stands:
// in lower/guard_conversions.cpp, lower/guard_integers.cpp and the emitters.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/gpu/lower/legalize.hpp"
#include "backends/gpu/quirks/passes.hpp"
#include "ir/kernel.hpp"
#include "ir/serial.hpp"

namespace polykern::gpu {

/// One switch for each workaround, in the order in which they are applied. Each pass's file has the details.
struct Quirks {
  /// Fault: NVIDIA's GL takes a constant offset into a buffer for the buffer's size.
  /// On for: GL's compute shaders, and exported compute shaders.
  bool offset_barriers = false;

  /// Fault: NVIDIA loses some negations and inversions of integers.
  /// On for: every driver that needs float barriers.
  bool integer_barriers = false;

  /// Fault: Mesa's software drivers give a lane that has left a loop the result of one that went on.
  /// On for: every driver that has a loop budget, which is the mark of those.
  bool idle_exits = false;

  /// Fault: Mesa's software drivers silently cut a shader's loops short after this many iterations in all. A kernel
  /// that may need more gets `detect_cut_loops`.
  /// On for: a driver that the probe sees doing so.
  std::optional<std::uint32_t> loop_budget{};

  /// Fault: optimisers rewrite float arithmetic in ways that are wrong for NaN, the infinities and -0, or reorder it.
  /// On for: each driver at the least level with which it passes the probe. Exported shaders assume the worst.
  FloatBarriers float_barriers = FloatBarriers::none;
};

struct Behavior {
  Arithmetic arithmetic{.fma = ir::Fma::fused};
  Quirks quirks{};
};

void fields(auto& io, ir::Is<Behavior> auto& it) {
  auto& [arithmetic, quirks] = it;
  io(arithmetic.fma, arithmetic.division, arithmetic.ordered_zeros);
  io(quirks.offset_barriers, quirks.integer_barriers, quirks.idle_exits, quirks.loop_budget, quirks.float_barriers);
}

struct GuardedKernel {
  ir::Kernel kernel{};
  std::vector<std::uint64_t> added_scalars{};  ///< The values of the scalars that follow the launch's own.
};

/// The last step before a legalised kernel is emitted. The result is verified.
GuardedKernel work_around_quirks(ir::Kernel kernel, const Behavior& behavior);

}  // namespace polykern::gpu
