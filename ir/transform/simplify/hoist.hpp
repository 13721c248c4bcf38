// Moves out of a loop what every iteration computes alike. What stands in a branch stays there.
//
//   loop {                           %1 = mul %y, 640
//     %1 = mul %y, 640       =>      loop {
//     ...                              ...
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel hoist(const Kernel& kernel);

}  // namespace polykern::ir
