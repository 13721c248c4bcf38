// Removes what no output depends on: values, slots, their stores, and the branches and counted loops left empty.
//
//   %2 = mul %0, %1
//   store $0, %2            =>      emit 0.0, %1
//   emit 0.0, %1
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel remove_dead(const Kernel& kernel);

}  // namespace polykern::ir
