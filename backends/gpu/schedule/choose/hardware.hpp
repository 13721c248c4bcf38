// What the cost models take a GPU's core to have, as NVIDIA's do. Speed rests on these, but no result does.
#pragma once

namespace polykern::gpu {

/// The invocations that run in lockstep.
inline constexpr double kWarp = 32;
inline constexpr double kCoreRegisters = 65536;

}  // namespace polykern::gpu
