// Chooses the products that may go into an `fma` unrounded.
//
// `a * b - c * d` is 0 where the products are equal, but `fma a, b, -(c * d)` is the rounding error of one of them.
// The other term need not look like a product: an argument or a variable may hold one. So a product is fused only where
// nothing in the text says that it may cancel:
//
//   sum += a * b      a * b + c      x * x + y * y       (t * a - 3) * t - 5      fused
//   sum -= a * b      a * b - c      a * b + -c * d      p - q + a * b            not: a term has the opposite sign
//   a * b + c * d                                                                 not: the data may give it one
#pragma once

#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// By value id. Only sums use a chosen product, and none of them has two.
std::vector<bool> products_to_fuse(const Kernel& kernel);

}  // namespace polykern::ir
