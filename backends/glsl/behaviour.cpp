#include "backends/glsl/behaviour.hpp"

#include "backends/gpu/quirks/add_idle_exits.hpp"
#include "backends/gpu/quirks/detect_cut_loops.hpp"
#include "backends/gpu/quirks/hide_integers.hpp"
#include "ir/analysis/most_work.hpp"

namespace polykern::glsl {

gpu::Arithmetic arithmetic_of(const Behaviour& behaviour) {
  return {behaviour.fused_fma ? ir::Fma::fused : ir::Fma::absent,
          behaviour.exact_division ? ir::Division::exact : ir::Division::approximate, behaviour.ordered_zeros};
}

LegalKernel legalize_for(const ir::Kernel& kernel, const Behaviour& behaviour) {
  return guard_for(gpu::legalize_accesses(legalize_arithmetic(kernel, arithmetic_of(behaviour))), behaviour);
}

LegalKernel guard_for(const ir::Kernel& kernel, const Behaviour& behaviour) {
  LegalKernel legal{behaviour.hiding == gpu::Hiding::nothing ? kernel : gpu::hide_integers(kernel)};
  const auto give_new_scalars = [&](std::uint64_t value) {
    legal.added_scalars.resize(legal.kernel.scalars.size() - kernel.scalars.size(), value);
  };
  // The budget is the mark of Mesa's software drivers.
  if (behaviour.loop_budget) legal.kernel = gpu::add_idle_exits(legal.kernel);
  give_new_scalars(0);
  if (behaviour.loop_budget && most_loop_passes(kernel) > *behaviour.loop_budget) {
    legal.kernel = gpu::detect_cut_loops(legal.kernel);
    give_new_scalars(gpu::kWitnessPasses);
  }
  legal.kernel = hide_floats(legal.kernel, behaviour.hiding, arithmetic_of(behaviour).fma);
  give_new_scalars(0);
  return legal;
}

}  // namespace polykern::glsl
