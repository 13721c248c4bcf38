#include "backends/egl/fold.hpp"

#include <algorithm>
#include <bit>

#include "backends/common/errors.hpp"

namespace polykern::egl {

Extent2D fold(std::uint64_t texels, std::uint64_t max_texture_size) {
  if (texels > std::bit_floor(max_texture_size) * max_texture_size)
    backend::decline("{0} texels do not fit a texture of {1} x {1}", texels, max_texture_size);
  std::uint64_t width = 1;
  while (width * width < texels && width * 2 <= max_texture_size) width *= 2;
  const std::uint64_t height = std::max<std::uint64_t>(1, (texels + width - 1) / width);
  return {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)};
}

std::vector<Tile> tiles_of(Extent2D extent, std::uint64_t tile_texels) {
  const auto at_most = [](std::int32_t side, std::uint64_t limit) {
    return static_cast<std::int32_t>(std::min(static_cast<std::uint64_t>(side), limit));
  };
  const std::int32_t width = at_most(extent.width, tile_texels);
  const std::int32_t height = at_most(extent.height, tile_texels / static_cast<std::uint64_t>(width));
  std::vector<Tile> tiles;
  for (std::int32_t y = 0; y < extent.height; y += height) {
    for (std::int32_t x = 0; x < extent.width; x += width) {
      tiles.push_back({x, y, {std::min(width, extent.width - x), std::min(height, extent.height - y)}});
    }
  }
  return tiles;
}

Extent2D blocks_of(Extent2D extent) {
  return {(extent.width - 1) / kBlockSide + 1, (extent.height - 1) / kBlockSide + 1};
}

std::vector<Tile> tiles_of_blocks(Extent2D extent, std::uint64_t begin, std::uint64_t end) {
  const auto row = static_cast<std::uint64_t>(blocks_of(extent).width);
  const auto texels = [](std::uint64_t blocks) { return static_cast<std::int32_t>(blocks) * kBlockSide; };
  std::vector<Tile> tiles;
  while (begin < end) {
    // Whole rows of blocks, or else part of one.
    const std::uint64_t columns = std::min(row - begin % row, end - begin);
    const std::uint64_t rows = columns == row ? (end - begin) / row : 1;
    const std::int32_t x = texels(begin % row);
    const std::int32_t y = texels(begin / row);
    tiles.push_back({x, y, {std::min(texels(columns), extent.width - x), std::min(texels(rows), extent.height - y)}});
    begin += columns * rows;
  }
  return tiles;
}

}  // namespace polykern::egl
