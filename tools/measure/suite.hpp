// A benchmark suite's file, as docs/cli.md describes it, and how one of its entries is set up and run.
#pragma once

#include <polykern/polykern.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "tools/measure/check.hpp"

namespace polykern::tools {

struct Benchmark {
  /// The kernel's file, as the suite spells it.
  std::string name{};
  std::string source{};
  std::int64_t n = 0;
  Output output{};
  /// The shape of a random tensor, a fraction, or any other value.
  std::vector<std::variant<Shape, float, Argument>> arguments{};
  /// How many calls make one timed call. Each takes the result of the one before as its first argument.
  std::int64_t steps = 1;
};

/// `size` is "cpu" or "gpu". Left empty, it is the one that suits the device.
std::vector<Benchmark> read_suite(const std::filesystem::path& path, const Device& device, std::string size = {});

/// A first call must really compile, so this turns off polykern's disk cache and those of Mesa and NVIDIA.
void turn_caches_off();

Kernel make_kernel(const Device& device, const Benchmark& benchmark);

/// The tensors among them are already on the device.
std::vector<Operand> make_operands(const Device& device, const Benchmark& benchmark);

/// Each call after the first takes the result of the one before as its first argument.
Tensor run_steps(const Kernel& kernel, std::vector<Argument> arguments, std::int64_t steps);

}  // namespace polykern::tools
