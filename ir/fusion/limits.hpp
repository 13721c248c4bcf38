// The limits within which stages are fused.
#pragma once

#include <functional>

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

/// A huge intermediate of fixed sizes is computed in slabs of at most this size.
inline constexpr double kSlabBytes = 256 << 20;
/// Smaller launches and the joining of their results take time, which a cut into so few slabs does not repay.
inline constexpr double kMostSlabsUncut = 2;

}  // namespace polykern::ir
