// The names that gpu.js has for types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/js/syntax/dialect.hpp"
#include "ir/type.hpp"

namespace polykern::core {

struct ResultType {
  /// Empty for a name that means any number.
  std::optional<ir::Element> element{};
  /// Empty if the kernel may return any shape.
  std::optional<std::vector<std::uint32_t>> cell_shape{};
};

/// What `Settings::return_type` means. Throws `InvalidError`.
ResultType result_type_named(std::string_view name);

/// What a name means in the dialect of gpu.js. An unknown one means nothing.
ir::js::DeclaredType declared_type_named(std::string_view name);

/// Refuses an unknown name for the type of a parameter or a constant. An empty one declares nothing.
void require_known_type(std::string_view type, std::string_view owner);

}  // namespace polykern::core
