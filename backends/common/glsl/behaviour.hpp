// What a driver does that no query tells, and a kernel made fit for it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/passes/legalize/hide_floats.hpp"

namespace polykern::glsl {

struct Behaviour {
  bool fused_fma = true;
  bool exact_division = false;                 ///< It rounds every quotient correctly.
  ir::Hiding hiding = ir::Hiding::nothing;     ///< The least that keeps its optimiser from changing results.
  std::optional<std::uint32_t> loop_budget{};  ///< The passes after which it cuts loops, if it does.
};

struct LegalKernel {
  ir::Kernel kernel{};
  std::vector<std::uint64_t> added_scalars{};  ///< The values of the scalars that follow the launch's own.
};

/// `ir::legalize`, and the guards that this driver needs.
LegalKernel legalize_for(const ir::Kernel& kernel, const Behaviour& behaviour);

}  // namespace polykern::glsl
