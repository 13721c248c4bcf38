// Runs a program on a device, and compares what it gave.
#pragma once

#include <string>
#include <vector>

#include "tests/programs/program.hpp"

namespace polykern::programs {

enum class Way : std::uint8_t { plain_calls, pipeline };

struct Outcome {
  struct Numbers {
    std::size_t call = 0;
    Id value = 0;
    DType type = DType::f32;
    Shape shape{};
    std::vector<double> elements{};
  };
  /// The results of each call, and its inputs as it left them.
  std::vector<Numbers> tensors{};
  /// Of the pipeline's last call.
  std::size_t launches = 0;
};

/// Makes every call of the program, on inputs that follow from its seed.
Outcome execute(const Program& program, const Device& device, Way way);

/// Describes the first tensor that differs. It is empty if none does.
std::string difference(const Program& program, const Outcome& got, const Outcome& expected);

}  // namespace polykern::programs
