#include "ir/passes/legalize/legalize.hpp"

#include "ir/passes/flatten_accesses.hpp"
#include "ir/passes/legalize/clear_arrays.hpp"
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
Kernel legalize(Kernel kernel, Fma fma, Division division) {
  kernel = guard_integers(kernel);
  kernel = pack_outputs(kernel);
  kernel = flatten_accesses(kernel);
  kernel = narrow_offsets(kernel);
  if (fma == Fma::absent) kernel = expand_fma(kernel);
  kernel = fuse_operations(kernel, fma);
  kernel = expand_trigonometry(kernel, fma);
  kernel = expand_hyperbolics(kernel, fma);
  kernel = expand_powers(kernel, fma);
  kernel = expand_remainder(kernel, fma);
  kernel = refine_division(remove_dead(kernel), fma, division);
  kernel = expand_float_choices(kernel);
  kernel = guard_conversions(kernel);
  return clear_arrays(remove_dead(kernel));
}

}  // namespace polykern::ir
