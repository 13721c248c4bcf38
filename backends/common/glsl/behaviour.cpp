#include "backends/common/glsl/behaviour.hpp"

#include "ir/passes/legalize/add_idle_exits.hpp"
#include "ir/passes/legalize/detect_cut_loops.hpp"
#include "ir/passes/legalize/hide_integers.hpp"
#include "ir/passes/most_work.hpp"

namespace polykern::glsl {

ir::Arithmetic arithmetic_of(const Behaviour& behaviour) {
  return {behaviour.fused_fma ? ir::Fma::fused : ir::Fma::absent,
          behaviour.exact_division ? ir::Division::exact : ir::Division::approximate, behaviour.ordered_zeros};
}

LegalKernel legalize_for(const ir::Kernel& kernel, const Behaviour& behaviour) {
  return guard_for(legalize_accesses(legalize_arithmetic(kernel, arithmetic_of(behaviour))), behaviour);
}

LegalKernel guard_for(const ir::Kernel& kernel, const Behaviour& behaviour) {
  LegalKernel legal{behaviour.hiding == ir::Hiding::nothing ? kernel : hide_integers(kernel)};
  const auto give_new_scalars = [&](std::uint64_t value) {
    legal.added_scalars.resize(legal.kernel.scalars.size() - kernel.scalars.size(), value);
  };
  // The budget is the mark of Mesa's software drivers.
  if (behaviour.loop_budget) legal.kernel = add_idle_exits(legal.kernel);
  give_new_scalars(0);
  if (behaviour.loop_budget && most_loop_passes(kernel) > *behaviour.loop_budget) {
    legal.kernel = detect_cut_loops(legal.kernel);
    give_new_scalars(ir::kWitnessPasses);
  }
  legal.kernel = hide_floats(legal.kernel, behaviour.hiding, arithmetic_of(behaviour).fma);
  give_new_scalars(0);
  return legal;
}

}  // namespace polykern::glsl
