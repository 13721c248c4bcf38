// Random numbers as plain integer arithmetic, so that every backend and every schedule draws the same ones.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/builder.hpp"

namespace polykern::ir {

/// A cell's nth number is a hash of n, the cell's coordinates and a key.
class RandomStream {
 public:
  /// The key is the kernel's last two scalars, which the first draw adds, so all others must be there by then.
  explicit RandomStream(Builder& builder) : builder_(builder) {}
  /// With a key of two u32 values, which are visible wherever a number is drawn.
  RandomStream(Builder& builder, std::array<Value, 2> key) : builder_(builder), key_(key) {}

  /// An f32 in [0, 1): a multiple of 2^-24.
  Value next();

 private:
  std::array<Value, 2> key();
  Value mix(Value bits);

  Builder& builder_;
  std::optional<std::uint32_t> first_scalar_;
  std::optional<std::array<Value, 2>> key_;
  std::optional<std::uint32_t> draws_;  ///< The slot that counts them.
};

/// The two scalars for one call.
std::array<std::uint32_t, 2> random_key(std::uint64_t seed, std::uint64_t call);

}  // namespace polykern::ir
