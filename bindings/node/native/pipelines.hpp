// Pipelines, from the calls that JavaScript has traced.
#pragma once

#include <cstdint>
#include <vector>

#include "bindings/node/native/runnable.hpp"

namespace polykern::node {

/// A pipeline's values are numbered: first come its arguments, and then the results of each step.
struct Step {
  Runnable runnable;
  std::vector<std::uint32_t> inputs;
};

/// Runs the steps as one fused program, and gives the values that `results` names.
Runnable pipeline_of(std::uint32_t parameters, std::vector<Step> steps, std::vector<std::uint32_t> results);

}  // namespace polykern::node
