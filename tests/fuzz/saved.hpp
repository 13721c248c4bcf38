// The calls that the saved kernels among the seeds are made for.
#pragma once

#include <polykern/polykern.hpp>

#include <vector>

namespace polykern::fuzz {

/// Arrays throughout, or with a number in the last place.
inline std::vector<std::vector<Argument>> calls_of(const Kernel& kernel) {
  std::vector calls(2, std::vector<Argument>(kernel.parameters().size(), std::vector<float>{1, -2, 3}));
  if (!calls.back().empty()) calls.back().back() = 2;
  return calls;
}

}  // namespace polykern::fuzz
