// What a pipeline costs as its shapes, its steps and its iterations become many.
#pragma once

#include <polykern/device.hpp>

#include <string>

namespace polykern::jobs {

/// Prints the figures of "shapes", "chains" or "repeat". Throws if a result is wrong.
void measure_scaling(const Device& device, const std::string& what);

}  // namespace polykern::jobs
