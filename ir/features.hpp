// What a kernel asks of a device, so that a backend can decline before it emits anything.
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::ir {

struct Features {
  bool i64 = false;  ///< Or u64.
  bool f64 = false;
  bool native = false;            ///< It holds an `Op::native`.
  bool may_fail = false;          ///< It holds an `Op::fail`.
  std::uint64_t local_bytes = 0;  ///< Of the arrays that a cell stores to.
  std::uint64_t shared_bytes = 0;
};

Features features_of(const Kernel& kernel);

}  // namespace polykern::ir
