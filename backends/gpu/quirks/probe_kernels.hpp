// The kernels with which the probes try a driver's arithmetic, in what all GPU backends can run.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/gpu/quirks/prober.hpp"

namespace polykern::gpu::probes {

/// Wrapping products use every bit of a word, and carry from each byte to the next. Each output is one word a cell.
Probe products(std::uint64_t outputs = 1);
/// Moves the least and the greatest float of each exponent, and some between.
Probe copies();
/// Sums, products and comparisons of the zeros, the infinities and NaN.
Probe special_values();
/// Quotients and roots of the same.
Probe special_roots();
/// What changes if a sum or a product is regrouped, fused, or not rounded to nearest.
Probe rounding_errors();
/// Quotients and square roots that a float holds, near 1 and at both ends of the range.
Probe exact_quotients();
/// `exp` and `log` over their ranges and at their edges.
Probe exponentials();
/// Neighbouring cells, which may run in lockstep, store at different places of a long array.
Probe scattered_stores();
/// Each cell gives the number of iterations that it made, of up to `kLongLoop`.
Probe counting(std::uint32_t iterations, std::size_t cells);
/// Groups of several subgroups, in which each invocation collects a word from every distance within its own.
Probe shuffles(std::uint32_t subgroup_size, std::uint32_t invocations);

}  // namespace polykern::gpu::probes
