// Ties each name to its declaration and each jump to its statement, and finds the mistakes that need no types.
#pragma once

#include "ir/js/syntax/tree.hpp"

namespace polykern::ir::js {

/// Throws `Problem`.
void resolve(Module& module);

}  // namespace polykern::ir::js
