// Runs compiled code on one call's values.
#pragma once

#include <polykern/kernel.hpp>

#include <memory>

#include "core/call.hpp"

namespace polykern::core {

/// Moves the inputs to the backend, and gives new tensors for the kernel's outputs. Throws `BackendError`.
Results launch(const Definition& definition, const ir::Kernel& kernel, const Program& program,
               const std::shared_ptr<Backend>& backend, Call& call);

}  // namespace polykern::core
