// A kernel that a processor core runs one tile of cells at a time, with helper kernels that prepare panels for it:
// small tensors that stay in the core's cache.
//
//   for each chunk of the leading loop's iterations:
//     run the helpers that do not follow the rows
//     for each band of the tile's rows:
//       run the other helpers, in order, and then the band's cells
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::cpu {

/// The i32 scalars that say where a run is. They follow the kernel's own.
enum class TileScalar : std::uint8_t {
  x,  ///< The first cell of the band.
  y,
  z,
  width,  ///< The size of the whole grid.
  height,
  depth,
  chunk_begin,  ///< The bounds of the leading loop for this chunk.
  chunk_end,
  resumes,   ///< 1 if a chunk came before this one, else 0.
  finishes,  ///< 1 if none comes after it.
};

/// The most that a tile, a band and a chunk hold.
struct TileShape {
  std::int32_t columns = INT32_MAX;
  std::int32_t rows = INT32_MAX;
  std::int32_t iterations = INT32_MAX;
};

/// How much of an axis of a helper's grid is run: all of it, or as much as the band or the chunk has.
enum class Coverage : std::uint8_t { whole, columns, rows, iterations };

struct HelperKernel {
  ir::Kernel kernel{};  ///< Its grid is fixed. It has the first of the inputs of the cells, and all their scalars.
  std::array<Coverage, 3> extents{};
  std::uint32_t first_panel = 0;  ///< Its outputs are the inputs from this one on.

  /// Otherwise all bands of a tile share its panels.
  [[nodiscard]] bool follows_rows() const { return std::ranges::count(extents, Coverage::rows) > 0; }
};

struct TiledKernel {
  TiledKernel(ir::Kernel kernel, TileShape tile);

  ir::Kernel cells;
  TileShape shape;
  std::uint32_t first_scalar;
  std::uint32_t own_inputs;  ///< The inputs that a launch gives.
  std::vector<HelperKernel> helpers{};
  /// If the leading loop runs from `chunk_begin` to `chunk_end`: a kernel of one cell, with the launch's inputs and all
  /// the scalars, that gives the bounds of all its iterations.
  std::optional<ir::Kernel> loop_bounds{};
  /// An input that is output 0 itself, which holds the loop's variables from one chunk to the next. Without it, all
  /// iterations are one chunk.
  std::optional<std::uint32_t> carry{};

  [[nodiscard]] std::uint32_t index_of(TileScalar scalar) const {
    return first_scalar + static_cast<std::uint32_t>(scalar);
  }
  /// Gives the cells a panel to read for each of the helper's outputs.
  void add(ir::Kernel helper, std::array<Coverage, 3> extents);
};

/// The first loop at the top of the body, if it is a `for_` that counts up in ones; else null.
const ir::Instruction* leading_loop(const ir::Kernel& kernel);

/// Whether a panel can hold a value of this type.
bool fits_panel(ir::Type type);

}  // namespace polykern::cpu
