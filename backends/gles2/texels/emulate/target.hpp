// What the passes of this folder are told about a driver, and about the textures that one draw touches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/gpu/quirks/quirks.hpp"
#include "ir/type.hpp"

namespace polykern::gles2::texels {

/// Up to here a float holds every whole number.
inline constexpr std::int64_t kExactLimit = 1 << 24;
inline constexpr ir::Bounds kExactRange{-kExactLimit, kExactLimit};

inline bool is_fixed(std::span<const ir::Bounds> shape) { return std::ranges::all_of(shape, &ir::Bounds::fixed); }

struct DriverTraits {
  bool big_endian = false;  ///< An element's first channel is its most significant byte.
  /// The most iterations that a shader gives one loop. A float counts no further.
  std::uint64_t loop_bound = kExactLimit;
  gpu::Quirks quirks{};
};

/// How a tensor's elements, in row-major order, fill a texture's rows.
enum class TexelFormat : std::uint8_t {
  bytes,          ///< RGBA8, holding the bytes just as memory does.
  single_floats,  ///< RGBA32F, with an element in each red channel.
  dense_floats,   ///< RGBA32F, with an element in every channel.
};

/// For elements of up to four bytes.
inline std::uint32_t elements_per_texel(TexelFormat format, ir::Element element) {
  if (format == TexelFormat::bytes) return static_cast<std::uint32_t>(4 / size_of(element));
  return format == TexelFormat::dense_floats ? 4 : 1;
}

struct TextureShape {
  TexelFormat format = TexelFormat::bytes;
  ir::Bounds width{};  ///< A power of two.
  ir::Bounds height{};
  /// An offset or an axis may pass `kExactLimit`. The width is then fixed.
  bool large = false;

  bool operator==(const TextureShape&) const = default;
};

/// Some of a kernel's outputs, which agree in their components and in their elements per texel.
struct Draw {
  std::vector<std::uint32_t> outputs{};
  TextureShape target{};
  std::vector<TextureShape> inputs{};
};

}  // namespace polykern::gles2::texels
