// A kernel's source and settings, checked: all that stays the same from call to call.
#pragma once

#include <polykern/error.hpp>
#include <polykern/settings.hpp>

#include <span>
#include <string_view>
#include <vector>

#include "core/kernel/source.hpp"

namespace polykern::core {

struct Definition {
  /// What all calls in one precision share.
  struct Common {
    /// But for the grid and the arguments.
    ir::Signature signature;
    /// In the order of the signature's constants.
    std::vector<Tensor> tensor_constants{};
  };

  /// Throws `InvalidError`.
  Definition(std::shared_ptr<const KernelSource> from, Settings given);

  /// Whether one's variants serve the other, given that they share their source.
  [[nodiscard]] bool compiles_like(const Definition& other) const;

  /// Whether a call with these arguments has double precision. Throws `InvalidError`.
  [[nodiscard]] bool doubles_for(std::span<const Argument> arguments) const;
  /// Whether a backend without f64 may run such a call through `ir::soften_doubles`.
  [[nodiscard]] bool softens(bool doubles) const { return !doubles && source->keeps_wholes_in_f64; }
  [[nodiscard]] const Common& common(bool doubles) const { return doubles ? in_doubles_ : in_singles_; }
  /// Without `Settings::random_seed` it is a random one, and another in each forked child.
  [[nodiscard]] std::uint64_t seed() const;

  std::shared_ptr<const KernelSource> source;
  Settings settings;
  /// The output's sizes, outermost first; none if each call's arguments give them.
  std::optional<Shape> output;
  /// In the order of the source's.
  std::vector<std::function<double()>> live_values;

 private:
  std::uint64_t seed_;
  bool always_doubles_;
  Common in_singles_;
  Common in_doubles_;
};

/// Another at each call.
std::uint64_t any_seed();

/// Whether the settings alone make the precision double. Throws `InvalidError`.
bool asks_for_doubles(const Settings& settings);

bool gives_booleans(const Settings& settings);

/// A signature without a grid or arguments. Throws `InvalidError`.
ir::Signature signature_for(const Settings& settings, bool doubles);

/// Refuses a value that no kernel can take. `role` is "argument" or "constant".
void require_usable(const Argument& value, std::string_view role, std::string_view name);

/// Refuses an output that cannot be an image.
void require_picture(const Shape& output);

}  // namespace polykern::core
