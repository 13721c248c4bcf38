// Estimates a cell's work from the sizes and scalars of one launch, quickly enough to do so at every call.
//
//   for i in 0 .. length(a)       kept: the bounds of each loop, and what they are computed from
//     for j in 0 .. i             a counter, like a coordinate, stands at the middle of its range
//       sum += a[i] * a[j]        4 operations, times length(a) / 2, times length(a)
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

class Workload {
 public:
  /// For a loop whose length the data decides.
  static constexpr double kGuessedIterations = 32;

  struct Sizes {
    std::array<std::int64_t, 3> grid{};
    std::function<std::int64_t(std::uint32_t input, std::uint32_t axis)> length{};
    std::span<const std::uint64_t> scalars{};  ///< Those that are left off the end are unknown.
  };

  struct Estimate {
    double operations = 0;  ///< In additions.
    bool is_guess = false;  ///< It may be wrong by any factor.
  };

  /// Of a cell kernel. Its loops have lengths only once it has been simplified.
  explicit Workload(const Kernel& kernel);

  [[nodiscard]] Estimate of_a_cell(const Sizes& sizes) const;

 private:
  /// A loop, or an instruction that some loop's bounds need.
  struct Step {
    Instruction instruction{};  ///< Without its regions. Values have new, dense ids.
    bool may_break = false;
    double operations = 0;  ///< Of one iteration, outside the loops in it.
    std::vector<Step> body;
  };

  class Slicer;
  class Evaluation;

  Step cell_;
  std::uint32_t value_count_ = 0;
};

}  // namespace polykern::ir
