// The passes that legalize.cpp runs to bring a kernel down to ESSL 1.00.
// Each is explained at the top of its own file.
#pragma once

#include <cstdint>

#include "backends/gles2/texels/emulate/target.hpp"
#include "backends/gles2/texels/emulate/uniforms.hpp"
#include "ir/kernel.hpp"

namespace polykern::gles2::texels {

ir::Kernel divide_short_integers(const ir::Kernel& kernel);

/// Its quotient is only an estimate, so it need not be refined.
ir::Kernel subtract_for_remainder(const ir::Kernel& kernel);

ir::Kernel expand_extremes(const ir::Kernel& kernel);

/// Its formulas have optimisation barriers of their own, so it comes after `arithmetic_barriers`.
ir::Kernel avoid_bitcasts(const ir::Kernel& kernel, const DriverTraits& driver, Uniforms& uniforms);

/// Keeps only the draw's outputs. The body must clear its own arrays, as after `clear_arrays`.
ir::Kernel map_texels(const ir::Kernel& kernel, const Draw& draw, Uniforms& uniforms);

/// The bound is at most 2^24, and so is the magnitude of every counter afterwards.
ir::Kernel bound_loops(const ir::Kernel& kernel, std::uint64_t bound);

/// No product is left for the driver to fuse, even in a relaxed kernel. Mesa would make `a * (one + b)` of
/// `a * one + a * b`, which can be infinite where the sum is NaN.
ir::Kernel arithmetic_barriers(const ir::Kernel& kernel, Uniforms& uniforms);

/// The kernel has been through `map_texels`, `bound_loops` and `index_by_selection`. Every scalar becomes an f32.
ir::Kernel lower_to_floats(const ir::Kernel& kernel, const Draw& draw, const DriverTraits& driver, Uniforms& uniforms);

/// The kernel has been through `bound_loops`. Without `counter_indices`, only constants remain as indices.
ir::Kernel index_by_selection(const ir::Kernel& kernel, bool counter_indices);

/// For a kernel from `lower_to_floats`. Of two failures the later in `Failure` shows: a cut loop may cause the other.
ir::Kernel report_failures(const ir::Kernel& kernel, Uniforms& uniforms);

}  // namespace polykern::gles2::texels
