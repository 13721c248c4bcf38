// Ties each name to its declaration and each jump to its statement, and finds the mistakes that need no types.
#pragma once

#include "ir/js/syntax/tree.hpp"

namespace polykern::ir::js {

/// Whether a name needs no declaration.
using IsBuiltin = bool (*)(std::string_view name);

/// Throws `Problem`.
void resolve(Module& module, IsBuiltin is_builtin);

}  // namespace polykern::ir::js
