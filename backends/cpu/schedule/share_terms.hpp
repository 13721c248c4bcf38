// Computes once what two stages of a group would both compute, for a row that stays in the cache between them.
#pragma once

#include "ir/program/program.hpp"

namespace polykern::cpu {

/// The result has the same inputs, scalars and outputs.
ir::Program share_terms(ir::Program program);

}  // namespace polykern::cpu
