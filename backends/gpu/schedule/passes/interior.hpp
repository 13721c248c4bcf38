// Loop partitioning, over the grid. It gives a kernel for the cells that meet no border: without the clamps,
// wrap-arounds, tests and index checks that come out the same way in most of the grid. Sizes and scalars may be unknown
// until the launch.
//
//   %1 = max (add %x, -1), 0
//   %2 = read in0[%1]             =>      %2 = read in0[(add %x, -1)!]      where x - 1 >= 0 and length - x >= 0
#pragma once

#include <array>
#include <functional>
#include <map>

#include "ir/analysis/affine.hpp"
#include "ir/builder.hpp"

namespace polykern::gpu {

/// Affine forms that may not be negative: the least constant for each set of terms.
using Margins = std::map<decltype(ir::Affine::terms), std::int64_t>;

class Interior {
 public:
  explicit Interior(const ir::Kernel& kernel);

  [[nodiscard]] const ir::Kernel& kernel() const { return kernel_; }
  [[nodiscard]] bool is_everywhere() const { return margins_.empty(); }
  /// Builds the test that `kernel()` is right for a box of cells that lies within the grid. In a kernel with
  /// another interface, `parameter` gives the sizes and the scalars, and none for any other instruction.
  ir::Value holds(ir::Builder& builder, const std::array<ir::Value, 3>& first, const std::array<ir::Value, 3>& last,
                  const std::function<ir::Value(const ir::Instruction&)>& parameter = {}) const;

 private:
  Margins margins_;        ///< Over the values of `with_atoms_`.
  ir::Kernel with_atoms_;  ///< Before its dead code went.
  ir::Kernel kernel_;
};

}  // namespace polykern::gpu
