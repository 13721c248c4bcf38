// What every front end does to draw a picture.
#pragma once

#include "ir/builder.hpp"

namespace polykern::ir {

/// Red, green, blue and alpha.
inline constexpr std::uint32_t kChannels = 4;

/// The y that a graphical kernel sees. An image is stored top row first, and its y counts from the bottom.
inline Value row_from_bottom(Builder& builder) {
  const Value last_row = builder.apply(Op::sub, {builder.grid(1), builder.i32(1)});
  const Value row = builder.apply(Op::sub, {last_row, builder.cell(1)});
  // The range analysis cannot see that a cell is within a grid of unknown size.
  return builder.outline().grid[1].fixed() ? row : builder.apply(Op::max, {row, builder.i32(0)});
}

/// An f32 from 0 to 1 as an i32 from 0 to `full`, rounded and clamped.
inline Value channel_byte(Builder& builder, Value channel, std::int32_t full = UINT8_MAX) {
  const Value scaled = builder.apply(Op::mul, {channel, builder.constant(Type::f32, full)});
  const Value byte = builder.convert(Type::i32, builder.apply(Op::add, {scaled, builder.f32(0.5F)}));
  return builder.apply(Op::min, {builder.apply(Op::max, {byte, builder.i32(0)}), builder.i32(full)});
}

}  // namespace polykern::ir
