// Checks a large result against the reference interpreter, by sampling.
#pragma once

#include <polykern/polykern.hpp>

#include <span>
#include <string>
#include <variant>
#include <vector>

namespace polykern::tools {

/// An argument. The check may perturb a tensor of f32 or a fraction, and leaves any other value as it is.
using Operand = std::variant<Tensor, float, Argument>;

std::vector<Argument> to_arguments(std::span<const Operand> operands);

struct Check {
  bool passed = false;
  std::size_t sampled = 0;
  std::size_t wrong = 0;
  /// The first wrong cell, with both values.
  std::string first_wrong{};
};

/// Samples the corners, cells along every edge, and cells all over. Each must be within 1e-4 of the larger of 1 and
/// its `Kernel::Sample::magnitude`. Where rounding can flip a branch, 99% of them must be.
Check check_result(const Device& device, const Kernel& kernel, const Output& output, std::span<const Operand> operands,
                   const Tensor& result);

}  // namespace polykern::tools
