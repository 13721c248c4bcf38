#include "backends/common/glsl/behaviour.hpp"

#include "ir/passes/legalize/detect_cut_loops.hpp"
#include "ir/passes/legalize/legalize.hpp"

namespace polykern::glsl {

LegalKernel legalize_for(const ir::Kernel& kernel, const Behaviour& behaviour) {
  LegalKernel legal{legalize(kernel, behaviour.fused_fma ? ir::Fma::fused : ir::Fma::absent,
                             behaviour.exact_division ? ir::Division::exact : ir::Division::approximate)};
  if (behaviour.loop_budget && most_loop_passes(legal.kernel) > *behaviour.loop_budget) {
    legal.kernel = detect_cut_loops(legal.kernel);
    legal.added_scalars.push_back(ir::kWitnessPasses);
  }
  legal.kernel = hide_floats(legal.kernel, behaviour.hiding);
  legal.added_scalars.resize(legal.kernel.scalars.size() - kernel.scalars.size(), 0);
  return legal;
}

}  // namespace polykern::glsl
