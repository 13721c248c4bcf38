// A program that times several schedules on the arguments of its first launch, and goes on with the fastest.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/gpu/schedule/schedule.hpp"

namespace polykern::gpu {

using BuildSchedule = std::function<std::unique_ptr<backend::Program>(const Schedule&)>;

/// The first schedule is built at once, so that a kernel is still declined when it is compiled. It stays, untimed, if
/// the kernel can fail.
std::unique_ptr<backend::Program> make_tuner(backend::Device& device, std::vector<Schedule> schedules,
                                             BuildSchedule build, std::function<void(const Schedule&)> found_best);

}  // namespace polykern::gpu
