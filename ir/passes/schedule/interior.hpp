// A kernel for the cells that meet no border: without the clamps, wrap-arounds, tests and index checks that come out
// the same way in most of the grid. Sizes and scalars may be unknown until the launch.
//
//   %1 = max (add %x, -1), 0
//   %2 = read in0[%1]             =>      %2 = read in0[(add %x, -1)!]      where x - 1 >= 0 and length - x >= 0
#pragma once

#include <array>
#include <vector>

#include "ir/builder.hpp"
#include "ir/passes/schedule/affine.hpp"

namespace polykern::ir {

class Interior {
 public:
  explicit Interior(const Kernel& kernel);

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] bool is_everywhere() const { return margins_.empty(); }
  /// Builds the test that `kernel()` is right for a box of cells that lies within the grid.
  Value holds(Builder& builder, const std::array<Value, 3>& first, const std::array<Value, 3>& last) const;

 private:
  class Finder;

  Kernel kernel_;
  Kernel with_atoms_;            ///< Before its dead code went.
  std::vector<Affine> margins_;  ///< Over the values of `with_atoms_`. None may be negative.
};

}  // namespace polykern::ir
