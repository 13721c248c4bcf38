// `unroll`, for a scheduler that gains by writing out longer loops than every kernel should have written out.
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Of one loop that is written out.
struct UnrollLimits {
  std::int64_t iterations = 0;
  std::int64_t instructions = 0;
};

Kernel unroll_within(const Kernel& kernel, UnrollLimits limits);

}  // namespace polykern::ir
