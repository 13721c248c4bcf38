// A kernel as code for somewhere else.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/device/candidates.hpp"
#include "core/kernel/definition.hpp"

namespace polykern::core {

/// As `Kernel::export_code`.
std::string export_code(Candidates& candidates, const Definition& definition, std::string_view target,
                        std::span<const Argument> arguments);

}  // namespace polykern::core
