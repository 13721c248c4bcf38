// Whose fault it is when a compiler refuses a shader.
#pragma once

#include <string>
#include <string_view>

#include "backends/common/backend.hpp"

namespace polykern::gpu {

/// The error for a shader that did not compile, with a `message` that holds the compiler's log. The kernel is declined
/// if the shader has native functions, which the user wrote, or if the log speaks of a limit. Otherwise the generated
/// code is wrong, which is a fault of the backend.
backend::Error refusal(std::string_view shader, const std::string& message);

}  // namespace polykern::gpu
