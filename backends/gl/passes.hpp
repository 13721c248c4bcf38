// The passes that only the fragment path needs. Each is explained at the top of its own file.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gl {

ir::Kernel expand_clz(const ir::Kernel& kernel);
ir::Kernel split_outputs(const ir::Kernel& kernel);

}  // namespace polykern::gl
