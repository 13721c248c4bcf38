// A kernel in C++.
#pragma once

#include <polykern/settings.hpp>

#include <functional>
#include <memory>

#include "core/kernel/source.hpp"

namespace polykern::core {

/// Calls `trace`, and gives the kernel for any sizes. Throws `InvalidError`.
std::shared_ptr<const KernelSource> traced_source(const std::function<void()>& trace, const Settings& settings);

}  // namespace polykern::core
