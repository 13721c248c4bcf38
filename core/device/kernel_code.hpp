// One variant's IR, in the forms that backends take.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::core {

/// What it makes, it makes on first need, by one thread at a time.
class KernelCode {
 public:
  /// `softens` says that its f64 only keep whole numbers exact.
  KernelCode(const ir::Kernel& written, bool softens);

  /// As the front end made it, but for loops that would hang. `reference` runs this, so that it checks the passes too.
  [[nodiscard]] const ir::Kernel& written() const { return written_; }
  /// The same code, with the checks of `ir::check_bounds`.
  [[nodiscard]] KernelCode with_bounds_checks() const;
  /// Simplified and verified, as bytes for a plugin.
  std::span<const std::uint8_t> simplified();
  /// The same after `ir::soften_doubles`, if that is allowed and there is any f64.
  std::span<const std::uint8_t> softened();
  /// That after `ir::split_integers`, for a plugin that declines 64 bits. Empty if the kernel has no such form.
  std::span<const std::uint8_t> split();

 private:
  ir::Kernel written_;
  bool softens_;
  std::vector<std::uint8_t> simplified_;
  std::vector<std::uint8_t> softened_;
  std::optional<std::vector<std::uint8_t>> split_;
};

}  // namespace polykern::core
