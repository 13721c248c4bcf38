// A kernel in JavaScript.
#pragma once

#include <polykern/settings.hpp>

#include <memory>
#include <string_view>

#include "core/kernel/source.hpp"

namespace polykern::core {

/// A helper of the device's gives way to the settings' own of its name. Throws `InvalidError`.
std::shared_ptr<const KernelSource> text_source(std::string_view text, const Settings& settings,
                                                const std::vector<Function>& device_functions);

}  // namespace polykern::core
