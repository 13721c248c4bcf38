// The limits on a kernel as a whole, past which compiling or running it would exhaust the machine.
#pragma once

#include <cstdint>
#include <string>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Values and expressions, with helpers inlined.
inline constexpr std::size_t kMaxSize = 500'000;
/// The elements of one local array, and of all together.
inline constexpr std::uint32_t kMaxLocalElements = 1U << 20U;
inline constexpr std::uint64_t kMaxAllLocalElements = 1U << 24U;

/// Its message is for the kernel's author.
class TooLarge : public InvalidKernel {
 public:
  TooLarge(Position where, const std::string& problem) : InvalidKernel(problem), position(where) {}

  Position position;
};

/// Throws `TooLarge` for a valid kernel whose arrays are too large, or which the simplifying passes would nest too
/// deeply or make too long. It does little more than walk the kernel once.
void require_within_limits(const Kernel& kernel);

}  // namespace polykern::ir
