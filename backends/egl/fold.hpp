// How a row of texels lies in a 2-D texture, and how a draw over it is cut up. No GL call is made here.
#pragma once

#include <cstdint>
#include <vector>

namespace polykern::egl {

struct Extent2D {
  std::int32_t width = 1;
  std::int32_t height = 1;

  [[nodiscard]] std::uint64_t texels() const {
    return static_cast<std::uint64_t>(width) * static_cast<std::uint64_t>(height);
  }
  bool operator==(const Extent2D&) const = default;
};

/// A nearly square texture in which texel n is at (n % width, n / width). The width is a power of two, so that shifts
/// or exact float arithmetic find the place. Only the last row is partly used, and no texels still get one. Too many
/// are thrown as unsupported.
Extent2D fold(std::uint64_t texels, std::uint64_t max_texture_size);

struct Tile {
  std::int32_t x = 0;
  std::int32_t y = 0;
  Extent2D extent{};
};

/// Covers an extent with tiles of at most `tile_texels` each: bands of whole rows where a row fits.
std::vector<Tile> tiles_of(Extent2D extent, std::uint64_t tile_texels);

/// A long draw is cut between square blocks of this side, which count row by row. A GPU shades texels in squares, and a
/// whole row of them may be too much for a small one.
inline constexpr std::int32_t kBlockSide = 8;

/// The blocks along each side of an extent. The last ones may be cut short.
Extent2D blocks_of(Extent2D extent);
/// The texels of the blocks from `begin` up to `end`, as at most three tiles.
std::vector<Tile> tiles_of_blocks(Extent2D extent, std::uint64_t begin, std::uint64_t end);

}  // namespace polykern::egl
