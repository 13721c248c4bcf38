#include "backends/gles2/texels/legalize.hpp"

#include <algorithm>
#include <utility>

#include "backends/common/errors.hpp"
#include "backends/gles2/texels/passes.hpp"
#include "backends/gpu/lower/passes.hpp"
#include "backends/gpu/quirks/passes/passes.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/features.hpp"
#include "ir/lower/maths/passes.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// A texture that is not large bounds its tensor's axes.
void limit_axes(std::span<Bounds> axes, const TextureShape& texture) {
  if (texture.large) return;
  for (Bounds& axis : axes) axis.high = std::max(axis.low, std::min(axis.high, kExactLimit));
}

// An expansion may use any operation that a later one expands.
Kernel expand_math(Kernel kernel, const DriverTraits& driver) {
  kernel = fuse_operations(kernel, Fma::absent);
  kernel = expand_trigonometry(kernel, Fma::absent);
  kernel = expand_hyperbolics(kernel, Fma::absent);
  kernel = remove_dead(expand_powers(kernel, Fma::absent));
  if (driver.quirks.inaccurate_exp_log) kernel = expand_exp_log(kernel, Fma::absent);
  kernel = gpu::guard_domains(kernel);
  if (driver.quirks.inexact_division) kernel = refine_division(divide_short_integers(kernel), Fma::absent);
  kernel = subtract_for_remainder(kernel);
  kernel = expand_extremes(kernel);
  return remove_dead(expand_float_choices(kernel));
}

Kernel restrict_control(Kernel kernel, const DriverTraits& driver, Uniforms& uniforms) {
  if (!falls_through(kernel.body)) backend::decline("the kernel has a loop that never ends");
  const gpu::Quirks& quirks = driver.quirks;
  const auto take = [&](Kernel rewritten, std::uint64_t value_of_new_scalar = 0) {
    kernel = std::move(rewritten);
    uniforms.resize(kernel.scalars.size(), {.value = {Type::i32, value_of_new_scalar}});
  };
  take(remove_dead(index_by_selection(bound_loops(kernel, driver.loop_bound), !quirks.shared_counters)));
  if (quirks.endless_array_copies) take(gpu::add_copy_barriers(kernel));
  if (quirks.slow_branches) take(gpu::lengthen_branches(kernel));
  // A native function may have loops of its own.
  if (!quirks.cut_loops || !quirks.may_cut(features_of(kernel).native ? kUnbounded : most_iterations(kernel)))
    return kernel;
  take(gpu::detect_cut_loops(kernel), gpu::kWitnessIterations);
  return bound_loops(kernel, kExactLimit);
}

}  // namespace

FragmentKernel legalize(Kernel kernel, const Draw& draw, const DriverTraits& driver) {
  kernel.report_out_of_range = false;
  limit_axes(kernel.grid, draw.target);
  for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
    limit_axes(kernel.inputs[input].shape, draw.inputs[input]);
  }
  Uniforms uniforms = uniforms_of(kernel);

  kernel = remove_dead(map_texels(gpu::clear_arrays(kernel), draw, uniforms));
  kernel = expand_math(kernel, driver);
  kernel = restrict_control(kernel, driver, uniforms);
  kernel = arithmetic_barriers(kernel, uniforms);
  kernel = remove_dead(avoid_bitcasts(kernel, driver, uniforms));
  kernel = remove_dead(lower_to_floats(kernel, draw, driver, uniforms));
  const bool may_fail = features_of(kernel).may_fail;
  if (may_fail) kernel = report_failures(kernel, uniforms);
  if (driver.quirks.slow_conditions) kernel = gpu::vary_uniforms(kernel);
  return {hoist(kernel), std::move(uniforms), may_fail};
}

}  // namespace polykern::gles2::texels
