// The few ranges that whole numbers are sorted into. One variant serves a whole range, and its bounds are still tight
// enough to keep the kernel's arithmetic in 32 bits and its divisors above zero.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::core {

/// JavaScript's whole numbers are exact up to here.
inline constexpr std::int64_t kMaxWhole = std::int64_t{1} << 53;
/// And those of f32 up to here.
inline constexpr std::int64_t kMaxWholeInFloat = std::int64_t{1} << 24;
/// The product of two such numbers, and the sum of two such products, fit an i32.
inline constexpr std::int64_t kMaxSmall = (std::int64_t{1} << 15) - 1;

inline constexpr auto kBuckets = std::to_array<ir::Scalar>({
    {ir::Type::i32, {1, kMaxSmall}},
    {ir::Type::i32, {0, 0}},
    {ir::Type::i32, {-kMaxSmall, -1}},
    {ir::Type::i32, {1, kMaxWholeInFloat}},
    {ir::Type::i32, {-kMaxWholeInFloat, -1}},
    {ir::Type::i32, {1, INT32_MAX}},
    {ir::Type::i32, {INT32_MIN, -1}},
    {ir::Type::u32, {1, UINT32_MAX}},
    {ir::Type::i64, {1, kMaxWhole}},
    {ir::Type::i64, {-kMaxWhole, -1}},
});

/// The narrowest bucket of a number within `kMaxWhole` of zero.
inline const ir::Scalar& bucket_of(std::int64_t number) {
  return *std::ranges::find_if(
      kBuckets, [&](const ir::Scalar& bucket) { return bucket.bounds.low <= number && number <= bucket.bounds.high; });
}

/// The numbers that share a pipeline's recording with this one: those of its bucket that the same element types hold.
inline ir::Bounds band_of(std::int64_t number) {
  ir::Bounds band = bucket_of(number).bounds;
  for (const std::int64_t first : {INT16_MIN, INT8_MIN, INT8_MAX + 1, UINT8_MAX + 1, INT16_MAX + 1, UINT16_MAX + 1}) {
    if (first <= number) band.low = std::max(band.low, first);
    if (first > number) band.high = std::min(band.high, first - 1);
  }
  return band;
}

/// Whether an integer can stand for this number. None can for -0.
inline bool is_whole(double number) {
  return std::abs(number) <= static_cast<double>(kMaxWhole) && number == std::trunc(number) &&
         (number != 0 || !std::signbit(number));
}

}  // namespace polykern::core
