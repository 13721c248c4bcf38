// Computes a sum afresh where its terms cancel, or where quotients and remainders make up a whole number again. An
// offset often does that, when the indices of a read are the digits of one counter.
//
//   add (mul (div %k, 9), 9), (rem %k, 9)      =>      %k
//   sub (add %y, %j), %y                       =>      %j
#pragma once

#include <functional>

#include "ir/analysis/affine.hpp"
#include "ir/term.hpp"

namespace polykern::ir {

/// Run `remove_dead` afterwards.
Kernel recombine_sums(const Kernel& kernel);

/// Builds a form as an i32. `mapped` gives an atom, of which only the id is set, in the kernel that is being built.
Term value_of(Builder& builder, const Affine& form, const std::function<Value(Value)>& mapped);

}  // namespace polykern::ir
