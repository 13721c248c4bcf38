// The passes that cut a kernel into tiles and stack its rows, and the tests of where they apply.
// Each is explained at the top of its own file.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"
#include "ir/analysis/dependence.hpp"

namespace polykern::cpu {

/// Whether there is a leading loop, whose bounds are the same for all cells.
bool has_common_iterations(const ir::Kernel& kernel);

/// Whether, besides, the loop runs to its end, and output 0 has room for its variables.
bool can_strip_mine(const ir::Kernel& kernel);

/// For cells that have common iterations. If the loop cannot be cut, it only takes its bounds from the scalars.
TiledKernel strip_mine(TiledKernel tiled);

/// Values that follow from the launch, the cell and at most one loop's counter, through no slot.
struct PanelValues {
  std::vector<ir::Value> values{};
  ir::Value counter{};
};

/// The values in the leading loop that cells share along `axis` (0 or 1), and that follow the other of the two axes and
/// the counter. Of a chain, only the last. None, if all are plain reads along the loop, which are best left in place.
PanelValues shared_in_loop(const ir::Kernel& kernel, std::uint32_t axis);

/// The transposed reads that a panel could hold.
PanelValues transposable_reads(const ir::Kernel& kernel);

/// The reads that stride along x in a short loop with constant bounds, and that a loop around it repeats.
PanelValues reread_rows(const ir::Kernel& kernel, std::int64_t most_iterations);

/// `across` and `down` are the panel's axes: the values follow nothing else that changes within a band. For
/// `iterations`, the loop has been through `strip_mine`, and a chunk fits the tile's shape. `whole` is all the
/// iterations between constants.
TiledKernel pack_panels(TiledKernel tiled, const PanelValues& packed, Coverage across, Coverage down);

/// What a stencil's row has in common with the next.
struct Overlap {
  std::int32_t reads = 0;   ///< Those of one row that follow x, outside branches and loops.
  std::int32_t shared = 0;  ///< How many of them the next row makes too, and `lag` reads earlier in its order.
  std::int32_t lag = 0;
};
/// For a grid of at least two rows.
Overlap overlap_of_rows(const ir::Kernel& kernel);

/// Each output has the components of one row after another. A last, new one has the y of each row, or -1 for a row
/// whose results are not to be written.
///
/// With no `lag`, the rows' loops are jammed. With one, each row runs that many reads behind the one before, so that a
/// value is used by all of them as soon as it is read. The grid must then have a whole stack of rows, because the last
/// stack moves up to end with them.
ir::Kernel unroll_and_jam(const ir::Kernel& kernel, std::int32_t rows, std::int32_t lag = 0);

/// The loop whose iterations would be shared: the leading one, or the one inside it if that is all it holds. Null if
/// the iterations must run in order.
const ir::Instruction* loop_to_vectorize(const ir::Kernel& kernel);

/// The axes that anything in a loop follows.
ir::Axes axes_within(const ir::Instruction& loop, const ir::Dependence& dependence);

/// Takes the leading loop, for which `loop_to_vectorize` is not null, out of the cells. `lanes` is a multiple of 4.
TiledKernel vectorize_reduction(TiledKernel tiled, std::int32_t lanes);

/// Changes the loops that hold compensated sums, which no other pass should look for afterwards.
ir::Kernel batch_sums(const ir::Kernel& kernel);

}  // namespace polykern::cpu
