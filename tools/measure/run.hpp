// Sets up and runs one entry of a suite.
#pragma once

#include "tools/measure/check.hpp"
#include "tools/measure/suite.hpp"

namespace polykern::tools {

/// A first call must really compile, so this turns off polykern's disk cache and those of Mesa and NVIDIA.
void turn_caches_off();

Kernel make_kernel(const Device& device, const Benchmark& benchmark);

/// The tensors among them are already on the device.
std::vector<Operand> make_operands(const Device& device, const Benchmark& benchmark);

/// Each call after the first takes the result of the one before as its first argument.
Tensor run_steps(const Kernel& kernel, std::vector<Argument> arguments, std::int64_t steps);

}  // namespace polykern::tools
