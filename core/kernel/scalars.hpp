// What each of a kernel's scalars is for.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ir/kernel.hpp"

namespace polykern::core {

/// In the order in which a kernel declares them. Saved kernels keep that order.
enum class ScalarRole : std::uint8_t {
  argument,    ///< A number or a boolean among a call's arguments, and after those a folded size or a view's number.
  live_value,  ///< A float of the call's precision, which the program is asked for.
  random_key,  ///< A word of `ir::random_key`. A kernel that draws no random numbers has none.
};

class ScalarLayout {
 public:
  static constexpr std::size_t kKeyWords = 2;

  ScalarLayout() = default;
  /// Any scalars that the kernel has beyond these are the key's.
  ScalarLayout(const ir::Kernel& kernel, std::size_t arguments, std::size_t live_values)
      : counts_{arguments, live_values, kernel.scalars.size() > arguments + live_values ? kKeyWords : 0} {}

  [[nodiscard]] bool has(ScalarRole role) const { return count(role) > 0; }
  [[nodiscard]] bool has_only_arguments() const { return !has(ScalarRole::live_value) && !has(ScalarRole::random_key); }
  /// Those of a kernel's scalars that have this role.
  [[nodiscard]] std::span<const ir::Scalar> in(const ir::Kernel& kernel, ScalarRole role) const;
  /// Whether a kernel has just these scalars, each of a type that its role allows.
  [[nodiscard]] bool describes(const ir::Kernel& kernel) const;

 private:
  [[nodiscard]] std::size_t count(ScalarRole role) const { return counts_[static_cast<std::size_t>(role)]; }

  std::array<std::size_t, 3> counts_{};  ///< By role.
};

}  // namespace polykern::core
