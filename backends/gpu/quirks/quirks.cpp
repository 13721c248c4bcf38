#include "backends/gpu/quirks/quirks.hpp"

#include <utility>

#include "backends/gpu/quirks/passes.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/verify.hpp"

namespace polykern::gpu {

GuardedKernel work_around_quirks(ir::Kernel kernel, const Behavior& behavior) {
  const Quirks& quirks = behavior.quirks;
  const bool may_be_cut = quirks.loop_budget && most_iterations(kernel) > *quirks.loop_budget;
  const std::size_t own_scalars = kernel.scalars.size();
  std::vector<std::uint64_t> added_scalars;
  const auto take = [&](ir::Kernel rewritten, std::uint64_t value_of_new_scalars = 0) {
    kernel = std::move(rewritten);
    added_scalars.resize(kernel.scalars.size() - own_scalars, value_of_new_scalars);
  };

  if (quirks.offset_barriers) take(add_offset_barriers(kernel));
  if (quirks.integer_barriers) take(add_integer_barriers(kernel));
  if (quirks.idle_exits) take(add_idle_exits(kernel));
  if (may_be_cut) take(detect_cut_loops(kernel), kWitnessIterations);
  take(add_float_barriers(kernel, quirks.float_barriers, behavior.arithmetic.fma));

  verify(kernel, kernel.scheduled() ? ir::Form::scheduled : ir::Form::structured);
  return {std::move(kernel), std::move(added_scalars)};
}

}  // namespace polykern::gpu
