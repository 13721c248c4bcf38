// Values as the command line gives them: a JSON literal, or the name of a file.
#pragma once

#include <polykern/io.hpp>

#include <string>

#include "core/io/elements.hpp"

namespace polykern::tools {

formats::Contents load_value(const std::string& text, const Device& device, const ReadOptions& options);

/// What has no axes is a number or a boolean.
Argument as_argument(const formats::Contents& contents);

}  // namespace polykern::tools
