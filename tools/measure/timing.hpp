// Wall times of kernel calls.
#pragma once

#include <polykern/polykern.hpp>

#include <cstdint>
#include <functional>

namespace polykern::tools {

/// The milliseconds that one call takes, when `calls` of them are made and the device is then waited for.
double time_ms(const Device& device, int calls, const std::function<void()>& call);

/// The median of such times after a warm-up. It takes at least seven of them unless that would pass `patience_ms`.
double median_ms(const Device& device, int calls, double patience_ms, const std::function<void()>& call);

/// Uniform in [0, 1), and the same for one seed on every machine.
Tensor random_tensor(const Device& device, const Shape& shape, std::uint32_t seed);

}  // namespace polykern::tools
