// What a program may do to its process while it uses the library. A scenario throws if the library fails it.
#pragma once

#include <polykern/device.hpp>

#include <functional>
#include <string>
#include <vector>

namespace polykern::host {

using Floats = std::vector<float>;

// Each takes a value of `DeviceOptions::backend`.
void float_modes(const std::string& backend);
void shared_tbb(const std::string& backend);
void call_at_exit(const std::string& backend);
void first_call_at_exit(const std::string& backend);
void fork_after_calls(const std::string& backend);
void fork_while_busy(const std::string& backend);
void half_a_gigabyte(const std::string& backend);
void little_memory(const std::string& backend);
void no_threads(const std::string& backend);
void german_locale(const std::string& backend);
void whole_profile(const std::string& backend);

void require(bool holds, const std::string& claim);
/// Whether only a GPU's backend is allowed.
bool forces_gpu(const std::string& backend);
/// Requires that `work` throws `Error` with these words.
void require_error(const std::string& words, const std::function<void()>& work);

/// A new kernel of enough cells for all cores, which gives `x * factor`.
Kernel ramp(const Device& device, int factor);
void require_ramp(const Tensor& result, int factor);

/// Runs `work` in a forked child, which then calls `exit`, and requires that to end well and soon.
void in_child(const std::function<void()>& work);

}  // namespace polykern::host
