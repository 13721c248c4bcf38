// Finds the f64 that a lambda without a `Double` cannot do without: those that carry the digits of integers, as in
// `Long(n * 0.5)`. They are what `ir::soften_doubles` can compute, so the kernel still runs on every backend.
#pragma once

#include <vector>

#include "ir/kernel.hpp"

namespace polykern::core {

/// By the number of each value and slot.
struct NeededDoubles {
  std::vector<bool> values;
  std::vector<bool> slots;
};

NeededDoubles needed_doubles(const ir::Kernel& traced);

}  // namespace polykern::core
