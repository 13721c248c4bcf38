// Arithmetic on whole numbers that a float may not hold. It computes nothing in f64 unless its operands and its result
// both have that type, so the backends without doubles run it.
#pragma once

#include "core/ops/common/kernel_writer.hpp"

namespace polykern::core::ops {

/// A number of any type as a float of this one.
Term rounded(Term x, Type real);

/// `a - b`, of any two types, as a float of this one. The whole parts are subtracted before anything is rounded.
Term difference(Term a, Term b, Type real);

/// An f32 that compares with 0 exactly as `a` does with `b`. At least one of them is an integer.
Term order(Term a, Term b);

/// The float nearest to the quotient of a 128-bit sum and a u64, which is NaN for 0. The quotient fits the type of the
/// sum's low half, and `high` is an i64.
Term nearest_quotient(KernelWriter& writer, Term low, Term high, Term count, Type real);

}  // namespace polykern::core::ops
