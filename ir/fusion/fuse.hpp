// From a program as it was written to the launches that one device runs for it. fuse.cpp lists the passes in order.
#pragma once

#include <functional>

#include "ir/fusion/kernel_table.hpp"
#include "ir/program/program.hpp"

namespace polykern::ir {

/// What a device takes in one launch. The defaults are those of the weakest GL device.
struct FusionTarget {
  std::size_t tensors = 9;  ///< Inputs and outputs together.
  std::size_t outputs = 1;
  std::size_t scalars = 16;
  /// Whether its plugin would run this small program as one launch, and gain by it. Empty if it schedules none.
  std::function<bool(const Program&)> fuses{};
};

/// The result gives the same outputs, provided that no input which is written to is another input as well. Every tensor
/// and scalar keeps its id. The program's kernels are the table's.
Program fuse(Program program, const FusionTarget& target, KernelTable& kernels);

/// A huge intermediate of fixed sizes is computed in slabs of at most this size.
inline constexpr double kSlabBytes = 256 << 20;
/// Smaller launches and the joining of their results take time, which a cut into so few slabs does not repay.
inline constexpr double kMostSlabsUncut = 2;

}  // namespace polykern::ir
