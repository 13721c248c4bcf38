// A kernel's source and settings, checked: all that stays the same from call to call.
#pragma once

#include <polykern/error.hpp>
#include <polykern/settings.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "core/source.hpp"

namespace polykern::core {

struct Definition {
  /// Throws `InvalidError`.
  Definition(std::shared_ptr<const Source> from, Settings given);

  /// Whether one's variants serve the other, given that they share their source.
  [[nodiscard]] bool compiles_like(const Definition& other) const;

  std::shared_ptr<const Source> source;
  Settings settings;
  /// The output's sizes, outermost first; of rank 0 if each call's arguments give them.
  Shape output;
  /// Every call's signature, but for the grid and the arguments.
  ir::Signature common;
  std::uint64_t seed;
  /// In the order of `common.constants`.
  std::vector<Tensor> tensor_constants;
  /// In the order of the source's.
  std::vector<std::function<float()>> live_values;
};

/// A signature without a grid or arguments. Throws `InvalidError`.
ir::Signature signature_for(const Settings& settings);

/// Refuses a value that no kernel can take. `role` is "argument" or "constant".
void require_usable(const Argument& value, std::string_view role, std::string_view name);

/// Refuses an output that cannot be an image.
void require_picture(const Shape& output);

}  // namespace polykern::core
