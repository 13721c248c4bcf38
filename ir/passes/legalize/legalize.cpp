#include "ir/passes/legalize/legalize.hpp"

#include "ir/features.hpp"
#include "ir/passes/flatten_accesses.hpp"
#include "ir/passes/legalize/clear_arrays.hpp"
#include "ir/passes/legalize/defer_nans.hpp"
#include "ir/passes/legalize/expand_float_choices.hpp"
#include "ir/passes/legalize/expand_fma.hpp"
#include "ir/passes/legalize/expand_hyperbolics.hpp"
#include "ir/passes/legalize/expand_powers.hpp"
#include "ir/passes/legalize/expand_remainder.hpp"
#include "ir/passes/legalize/expand_trigonometry.hpp"
#include "ir/passes/legalize/fuse_operations.hpp"
#include "ir/passes/legalize/guard_conversions.hpp"
#include "ir/passes/legalize/guard_integers.hpp"
#include "ir/passes/legalize/narrow_offsets.hpp"
#include "ir/passes/legalize/pack_outputs.hpp"
#include "ir/passes/remove_dead.hpp"

namespace polykern::ir {

// An expansion may use any operation that a later pass expands.
Kernel legalize_arithmetic(Kernel kernel, Arithmetic arithmetic) {
  const auto [fma, division, ordered_zeros] = arithmetic;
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
  kernel = refine_division(remove_dead(kernel), fma, division);
  if (ordered_zeros) kernel = defer_nans(kernel);
  kernel = expand_float_choices(kernel, ordered_zeros);
  kernel = guard_conversions(kernel);
  return remove_dead(kernel);
}

Kernel legalize_accesses(const Kernel& kernel) {
  return clear_arrays(remove_dead(narrow_offsets(flatten_accesses(kernel))));
}

}  // namespace polykern::ir
