// Finds out how a driver behaves, by running kernels whose results the interpreter knows.
#pragma once

#include <functional>
#include <memory>

#include "backends/common/backend.hpp"
#include "backends/gpu/quirks/quirks.hpp"

namespace polykern::gpu {

/// Compiles a kernel for the device as if its driver behaved so.
using CompileAssuming = std::function<std::unique_ptr<backend::Program>(const ir::Kernel&, const Behavior&)>;

/// Throws if the driver has a fault that nothing makes up for. No finding is better than `at_best`. The findings are
/// cached on disk under the device's `identity`, which must name whatever `compile` and `at_best` depend on.
Behavior probe(backend::Device& device, const CompileAssuming& compile, const Behavior& at_best = {});

/// A device's other capabilities, followed by the findings.
backend::Properties with_findings(backend::Properties properties, const Behavior& behavior);

}  // namespace polykern::gpu
