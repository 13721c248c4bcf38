#include "backends/gles2/abilities.hpp"

namespace polykern::gles2 {

texels::DriverTraits Abilities::driver() const {
  return {.big_endian = big_endian != 0,
          .exact_exp2 = exact_exp2 != 0,
          .exact_division = exact_division != 0,
          .accurate_exp_log = accurate_exp_log != 0,
          .counter_indices = counter_indices != 0,
          .loop_bound = loop_bound,
          .loop_budget = loop_budget == kNoBudget ? std::nullopt : std::optional(loop_budget)};
}

}  // namespace polykern::gles2
