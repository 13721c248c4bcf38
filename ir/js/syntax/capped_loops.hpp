// Finds the loops that gpu.js ends after `loopMaxIterations`: all but a plain `for` whose start and test it takes for
// constant. Its modes differ on a start that is no literal, and such a loop then runs to its end, as in JavaScript.
#pragma once

#include "ir/js/syntax/tree.hpp"

namespace polykern::ir::js {

/// Sets `Node::capped` in a function whose names are resolved.
void mark_capped_loops(Node& function, bool dynamic_output);

/// For `for (let i = 3; i < end; i++)` and the like, where nothing else changes `i` and the test changes nothing, the
/// whole number at which it starts. A cap is then only another end, and the loop stays one that can be scheduled.
std::optional<double> start_of_count(const Node& loop);

}  // namespace polykern::ir::js
