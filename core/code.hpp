// One variant's IR, in the two forms that backends take.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::core {

class Code {
 public:
  explicit Code(ir::Kernel written) : written_(std::move(written)) {}

  /// As the front end made it. `reference` runs this, so that it checks the passes too.
  [[nodiscard]] const ir::Kernel& written() const { return written_; }
  /// Simplified and verified, as bytes for a plugin. It is made on first need, by one thread at a time.
  std::span<const std::uint8_t> simplified();

 private:
  ir::Kernel written_;
  std::vector<std::uint8_t> simplified_;
};

}  // namespace polykern::core
