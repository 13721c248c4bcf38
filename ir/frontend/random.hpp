// Random numbers as plain integer arithmetic, so that every backend and every schedule draws the same ones.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/builder.hpp"

namespace polykern::ir {

/// A cell's nth number is a hash of n, the cell's coordinates and a key. The key is the kernel's last two scalars,
/// which the first draw adds, so all others must be there by then.
class RandomStream {
 public:
  explicit RandomStream(Builder& builder) : builder_(builder) {}

  /// An f32 in [0, 1): a multiple of 2^-24.
  Value next();

 private:
  Value mix(Value bits);

  Builder& builder_;
  std::optional<std::uint32_t> first_scalar_;
  std::uint32_t draws_ = 0;  ///< The slot that counts them.
};

/// The two scalars for one call.
std::array<std::uint32_t, 2> random_key(std::uint64_t seed, std::uint64_t call);

}  // namespace polykern::ir
