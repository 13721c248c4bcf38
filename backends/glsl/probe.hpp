// Finds out how a driver behaves, by running kernels whose answers the interpreter knows.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "backends/common/backend.hpp"
#include "backends/glsl/behaviour.hpp"

namespace polykern::glsl {

/// Compiles a kernel for the device as if its driver behaved so.
using Compiler = std::function<std::unique_ptr<backend::Program>(const ir::Kernel&, const Behaviour&)>;

/// Throws if the driver has a fault that nothing makes up for. The findings are cached on disk under `identity`, which
/// must name the device, its driver and whatever else `compile` depends on. No finding is better than `at_best`.
Behaviour probe(backend::Device& device, const Compiler& compile, std::string_view identity,
                const Behaviour& at_best = {});

backend::Properties describe(const Behaviour& behaviour);

}  // namespace polykern::glsl
