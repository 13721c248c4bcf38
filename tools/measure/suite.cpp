#include "tools/measure/suite.hpp"

#include <nlohmann/json.hpp>

#include <cstdlib>
#include <limits>
#include <stdexcept>

#include "tools/common/backends.hpp"
#include "tools/formats/files.hpp"
#include "tools/formats/json_reader.hpp"
#include "tools/measure/timing.hpp"

namespace polykern::tools {
namespace {

std::int64_t to_count(const Json& value) { return to_whole(value, 1, std::numeric_limits<std::int32_t>::max()); }

std::vector<std::int64_t> to_sizes(const Json& list, std::int64_t n) {
  std::vector<std::int64_t> sizes;
  for (const Json& size : as_list(list)) sizes.push_back(size == "n" ? n : to_count(size));
  return sizes;
}

std::variant<Shape, float, Argument> to_recipe(const Json& value, std::int64_t n, const Device& device) {
  if (value == "n") return Argument(n);
  if (value.is_number() && !as_whole(value)) return value.get<float>();
  if (!value.contains("random")) return to_argument(value, device);
  require_known_keys(value, {"random"});
  return Shape(to_sizes(value["random"], n));
}

/// A tensor moves to a device when a kernel first reads it there, which is not to be timed.
Tensor resident(const Device& device, Tensor tensor) {
  std::string indices;
  for (std::size_t axis = 0; axis < tensor.shape().rank(); ++axis) indices += "[0]";
  device.kernel("a => a" + indices, {.output = {.x = 1}})(tensor);
  device.wait();
  return tensor;
}

}  // namespace

std::vector<Benchmark> read_suite(const std::filesystem::path& path, const Device& device, std::string size) {
  if (size.empty()) size = is_hardware_gpu(device) ? "gpu" : "cpu";
  std::vector<Benchmark> suite;
  read_entries(path, [&](const Json& entry) {
    require_known_keys(entry, {"kernel", "n", "output", "args", "steps"});
    Benchmark& benchmark = suite.emplace_back();
    entry.at("kernel").get_to(benchmark.name);
    benchmark.source = read_file(path.parent_path() / benchmark.name);
    benchmark.n = to_count(entry.at("n").at(size));
    benchmark.output = to_output(to_sizes(entry.at("output"), benchmark.n));
    for (const Json& value : as_list(entry.at("args"))) {
      benchmark.arguments.push_back(to_recipe(value, benchmark.n, device));
    }
    if (entry.contains("steps")) benchmark.steps = to_count(entry["steps"]);
    if (benchmark.steps > 1 && benchmark.arguments.empty()) throw std::runtime_error("'steps' needs an argument");
  });
  return suite;
}

void turn_caches_off() {
  setenv("POLYKERN_CACHE_DIR", "", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("__GL_SHADER_DISK_CACHE", "0", 1);
}

Kernel make_kernel(const Device& device, const Benchmark& benchmark) {
  return device.kernel(benchmark.source,
                       {.output = benchmark.output, .constants = {{"n", benchmark.n}}, .name = benchmark.name});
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
