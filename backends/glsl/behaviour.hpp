// What a driver does that no query tells, and a kernel made fit for it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/gpu/lower/legalize.hpp"
#include "backends/gpu/quirks/hide_floats.hpp"

namespace polykern::glsl {

struct Behaviour {
  bool fused_fma = true;
  bool exact_division = false;                 ///< It rounds every quotient correctly.
  bool ordered_zeros = false;                  ///< Its `min` and `max` put -0 below 0.
  gpu::Hiding hiding = gpu::Hiding::nothing;   ///< The least that keeps its optimiser from changing results.
  std::optional<std::uint32_t> loop_budget{};  ///< The passes after which it cuts loops, if it does.
};

struct LegalKernel {
  ir::Kernel kernel{};
  std::vector<std::uint64_t> added_scalars{};  ///< The values of the scalars that follow the launch's own.
};

gpu::Arithmetic arithmetic_of(const Behaviour& behaviour);
/// Adds to a legalised kernel the guards that this driver needs.
LegalKernel guard_for(const ir::Kernel& kernel, const Behaviour& behaviour);
/// Both halves of legalising, then `guard_for`.
LegalKernel legalize_for(const ir::Kernel& kernel, const Behaviour& behaviour);

}  // namespace polykern::glsl
