// Joins a plan's calls into fewer kernels.
#pragma once

#include "core/pipeline/plan.hpp"

namespace polykern::core {

/// A call is taken into the next one that uses its result, if nothing else does and `ir::fusing_pays`.
Plan fused(Plan plan);

}  // namespace polykern::core
