#include "tools/measure/run.hpp"

#include <cstdlib>

#include "tools/measure/timing.hpp"

namespace polykern::tools {
namespace {

/// A tensor moves to a device when a kernel first reads it there, which is not to be timed.
Tensor resident(const Device& device, Tensor tensor) {
  std::string indices;
  for (std::size_t axis = 0; axis < tensor.shape().rank(); ++axis) indices += "[0]";
  device.kernel("a => a" + indices, {.output = {.x = 1}})(tensor);
  device.wait();
  return tensor;
}

}  // namespace

void turn_caches_off() {
  setenv("POLYKERN_CACHE_DIR", "", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("__GL_SHADER_DISK_CACHE", "0", 1);
}

Kernel make_kernel(const Device& device, const Benchmark& benchmark) {
  return device.kernel(benchmark.source, {.output = benchmark.output, .constants = {{"n", benchmark.n}}});
}

std::vector<Operand> make_operands(const Device& device, const Benchmark& benchmark) {
  std::vector<Operand> operands;
  for (std::uint32_t seed = 1; const auto& recipe : benchmark.arguments) {
    if (const auto* const shape = std::get_if<Shape>(&recipe)) {
      operands.emplace_back(resident(device, random_tensor(device, *shape, seed++)));
    } else if (const auto* const fraction = std::get_if<float>(&recipe)) {
      operands.emplace_back(*fraction);
    } else {
      operands.emplace_back(std::get<Argument>(recipe));
    }
  }
  return operands;
}

Tensor run_steps(const Kernel& kernel, std::vector<Argument> arguments, std::int64_t steps) {
  for (std::int64_t step = 1; step < steps; ++step) arguments.front() = kernel.apply(arguments).result;
  return kernel.apply(arguments).result;
}

}  // namespace polykern::tools
