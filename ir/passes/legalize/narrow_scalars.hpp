// Spares a kernel 64-bit integers if it only takes them as arguments, to round them or to use their low bits.
//
//   scalar0: i64                          scalar0: i32, scalar1: f32
//   %1: f32 = convert (scalar 0)    =>    %1: f32 = scalar 1
//   %2: i32 = convert (scalar 0)          %2: i32 = scalar 0
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Nothing if the kernel has no i64 scalar, or computes with one.
std::optional<Kernel> narrow_scalars(const Kernel& kernel);

/// The bits of the narrowed kernel's scalars, from those of the scalars that the original `declared`.
std::vector<std::uint64_t> narrowed_values(std::span<const Scalar> declared, const std::uint64_t* bits);

}  // namespace polykern::ir
