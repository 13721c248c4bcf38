// Kernels made at random, to reach nestings of branches, loops and accesses that nobody would think to write.
#pragma once

#include "tests/backends/support/suite.hpp"

namespace polykern::test {

/// A structured kernel over integers, whose loops are all short, and a call for it.
Trial random_trial(unsigned seed, ir::Type widest = ir::Type::i64);

}  // namespace polykern::test
