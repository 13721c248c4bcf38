// Where a function is tried.
#pragma once

#include <cstddef>
#include <vector>

#include "tests/maths/functions.hpp"

namespace polykern::test {

template <typename Real>
struct Points {
  std::vector<Real> a;
  std::vector<Real> b;
};

/// Every pair of special values; the neighbours of each place where a formula may change or fail; and `count` more, of
/// which half are spread evenly over all bit patterns, and half over the function's reach.
template <typename Real>
Points<Real> points_for(const MathFunction& function, std::size_t count);

}  // namespace polykern::test
