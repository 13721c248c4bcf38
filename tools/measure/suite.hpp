// A benchmark suite's file, as docs/cli.md describes it.
#pragma once

#include <polykern/polykern.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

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

}  // namespace polykern::tools
