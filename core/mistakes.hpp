// Finds the place in a kernel at which a call failed. A backend only says that some cell made a mistake.
#pragma once

#include <memory>

#include "core/backend.hpp"
#include "core/call.hpp"
#include "core/definition.hpp"

namespace polykern::core {

/// For a call that has just failed on this backend. Throws the error for the place, or returns if it cannot tell.
void refuse_mistake(const Definition& definition, const ir::Kernel& kernel, const std::shared_ptr<Backend>& backend,
                    Call& call);

}  // namespace polykern::core
