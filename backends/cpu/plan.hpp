// Chooses how a kernel runs. Every decision about speed that is not about a single instruction is made here.
#pragma once

#include <cstdint>

#include "backends/cpu/target.hpp"
#include "ir/interpret.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

/// A row is covered in steps. A wide step runs several whole vectors of cells at once, with no mask, as the interior.
/// A narrow step runs one vector, or what is left of one, and assumes nothing.
struct Plan {
  ir::Kernel kernel{};       ///< With its reads flattened.
  unsigned merges = 0;       ///< How often x and y were merged into x, because a row was too short for a vector.
  unsigned vectors = 0;      ///< In a wide step; 0 if there are none.
  std::int32_t step = 0;     ///< The cells in the widest step. Work is divided at multiples of it.
  std::int64_t strip = 0;    ///< If not 0, a task goes down all its rows in strips this many steps wide.
  bool streams = false;      ///< Whether the outputs are too large for the cache to be of use, and bypass it.
  double cycles_a_step = 0;  ///< A rough estimate.

  /// The grid of `kernel` for a launch of the kernel that it was made from.
  [[nodiscard]] ir::Coordinates merged(ir::Coordinates grid) const;
};

/// Throws `backend::Error` for a kernel that is beyond the backend's limits.
Plan make_plan(const ir::Kernel& kernel, const Target& target);

/// A lane's offset into a local array, which is interleaved with its neighbours', must fit 32 bits.
inline constexpr std::uint32_t kMaxLocalLength = (1U << 26U);

}  // namespace polykern::cpu
