// Where a tensor's element lies in its texture, and how it is packed there.
#pragma once

#include <array>
#include <span>

#include "backends/gles2/texels/emulate/integer.hpp"

namespace polykern::gles2::texels {

/// An f32 element is `real`, and any other is `integer`.
struct LoweredValue {
  ir::Term real{};
  Integer integer{};
};

struct AxisIndex {
  Integer position;
  Integer size;
  bool in_range = false;
};

/// The input that stands for a texture: rows, columns and four channels, of u8 or f32.
ir::Input texture_input(const TextureShape& texture);

/// Reads input `input`, declared by `texture_input`. The result is 0 if an index is out of range.
LoweredValue read_element(const ShaderBuilder& shader, std::uint32_t input, ir::Element element,
                          const TextureShape& texture, std::span<const AxisIndex> indices);

/// The channels of the texel that holds these elements: bytes as i32, or floats.
std::array<ir::Value, 4> pack_texel(const ShaderBuilder& shader, ir::Element element, TexelFormat format,
                                    std::span<const LoweredValue> numbers);

}  // namespace polykern::gles2::texels
