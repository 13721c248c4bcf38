#include "backends/gpu/lower/legalize.hpp"

#include "backends/gpu/lower/passes.hpp"
#include "ir/features.hpp"
#include "ir/lower/maths/passes.hpp"
#include "ir/lower/wide/narrow_offsets.hpp"
#include "ir/transform/flatten_accesses.hpp"
#include "ir/transform/float_indices.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

// An expansion may use any operation that a later pass expands.
Kernel legalize_arithmetic(Kernel kernel, Arithmetic arithmetic) {
  const auto [fma, division, ordered_zeros, accurate_exp_log] = arithmetic;
  kernel = index_by_float_bits(kernel);
  kernel = guard_integers(kernel);
  kernel = pack_outputs(kernel);
  if (fma == Fma::absent) kernel = expand_fma(kernel);
  kernel = fuse_operations(kernel, fma);
  for (const Type type : {Type::f32, Type::f64}) {
    if (type == Type::f64 && !features_of(kernel).f64) continue;
    kernel = expand_trigonometry(kernel, fma, type);
    kernel = expand_hyperbolics(kernel, fma, type);
    kernel = expand_powers(kernel, fma, type);
  }
  kernel = expand_remainder(kernel, fma);
  if (!accurate_exp_log) kernel = expand_exp_log(kernel, fma);
  kernel = refine_division(guard_domains(remove_dead(kernel)), fma, division);
  if (ordered_zeros) kernel = defer_nans(kernel);
  kernel = expand_float_choices(kernel, ordered_zeros);
  kernel = guard_conversions(kernel);
  return remove_dead(kernel);
}

Kernel legalize_accesses(const Kernel& kernel) {
  return clear_arrays(remove_dead(narrow_offsets(flatten_accesses(kernel))));
}

}  // namespace polykern::gpu
