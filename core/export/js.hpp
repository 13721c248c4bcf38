// A kernel as a JavaScript function that needs only the language's own objects.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ir/kernel.hpp"

namespace polykern::core {

struct JsRandomness {
  /// The kernel's last scalars are a random key, which the code then makes itself.
  bool has_key = false;
  /// For a caller that gives none. Without it, each call has another.
  std::optional<std::uint64_t> seed{};
};

/// For a simplified kernel without native functions.
std::string to_js(const ir::Kernel& kernel, const JsRandomness& randomness);

}  // namespace polykern::core
