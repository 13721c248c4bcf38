// Kernels of the kinds that the scheduling passes look for, at sizes that leave remainders.
#pragma once

#include <string>
#include <vector>

#include "tests/backends/support/suite.hpp"

namespace polykern::test {

struct Sample {
  std::string name{};
  std::string source{};
  ir::Coordinates grid{1, 1, 1};
  std::vector<std::vector<std::int64_t>> shapes{};
  std::string schedule{};  ///< One that suits it.
  std::string done{};      ///< Words that the plan's summary then has.
  ir::Element input = ir::Element::f32;
  ir::Element result = ir::Element::f32;
  bool specials = false;  ///< The inputs are mostly zeros of both signs, with a few NaNs and infinities.
  bool writable = false;  ///< The first input is.
};

const std::vector<Sample>& samples();

/// Its inputs hold small whole numbers, so that a sum is the same in any order.
Trial trial_of(const Sample& sample, bool dynamic_shapes = false);

/// A simplified kernel for these sizes, without any data.
ir::Kernel kernel_of(const Sample& sample, bool dynamic_shapes = false);

/// Runs each sample with its schedule forced on a plugin.
void expect_suitable_schedules_to_agree(const std::string& plugin, bool with_f64 = true, bool dynamic_shapes = false);

}  // namespace polykern::test
