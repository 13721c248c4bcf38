#include "backends/cpu/runtime/tile_walker.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {
namespace {

std::int64_t chunks_in(const std::optional<TiledKernel>& tiled, IndexRange iterations) {
  return tiled && tiled->carry ? std::max<std::int64_t>(ceil_div(iterations.size(), tiled->shape.iterations), 1) : 1;
}

}  // namespace

TileWalker::TileWalker(const Routines& routines, const PreparedLaunch& call, std::byte* scratch, std::size_t sets)
    : routines_(routines),
      tiled_(routines.plan().tiled),
      layout_(routines.plan().nests.front().kernel),
      iterations_(call.iterations),
      chunks_(chunks_in(tiled_, iterations_)),
      scratch_(scratch),
      sets_(sets),
      words_(call.words),
      helper_words_(routines.panels().empty() ? 0 : layout_.output_address(routines.panels().size())) {
  for (const Routines::Panel& panel : routines.panels()) {
    if (!panel.shared) words_[ArgumentLayout::input_address(panel.input)] = word_for(scratch_ + panel.place);
    words_[ArgumentLayout::input_count(panel.input)] = panel.count;
  }
}

std::size_t TileWalker::sets_for(const Routines& routines, const PreparedLaunch& call, std::int64_t width) {
  const std::optional<TiledKernel>& tiled = routines.plan().tiled;
  const auto bytes = static_cast<std::int64_t>(routines.scratch_bytes(1) - routines.scratch_bytes(0));
  if (bytes == 0 || !tiled->loop_bounds) return 1;
  const std::int64_t sets = ceil_div(width, tiled->shape.columns) * chunks_in(tiled, call.iterations);
  // Panels have some padding.
  return sets <= core_cache_bytes() * 3 / 2 / bytes ? static_cast<std::size_t>(sets) : 1;
}

void TileWalker::cover(const Area& area) {
  if (!tiled_) {
    routines_.run(0, words_.data(), scratch_, area);
    return;
  }
  // Only the panels of a loop in chunks serve more than one band.
  const std::int64_t height = tiled_->loop_bounds ? area.y.size() : tiled_->shape.rows;
  const std::int64_t columns = tiled_->shape.columns;
  for (std::int64_t y = area.y.begin; y < area.y.end; y += height) {
    for (std::int64_t x = area.x.begin; x < area.x.end; x += columns) {
      run({{x, std::min(x + columns, area.x.end)}, {y, std::min(y + height, area.y.end)}, area.z},
          static_cast<std::size_t>((x - area.x.begin) / columns * chunks_));
    }
  }
}

std::uint32_t TileWalker::run(const Area& tile, std::size_t first_set) {
  const TileShape& shape = tiled_->shape;
  // Chunks are of about one length, which is a whole number of a helper's stacks.
  const std::int64_t length =
      chunks_ == 1
          ? iterations_.size()
          : std::min<std::int64_t>(rounded_up(ceil_div(iterations_.size(), chunks_), kCellsInLine), shape.iterations);
  std::uint32_t failures = 0;
  set(TileScalar::x, tile.x.begin);
  set(TileScalar::z, tile.z);
  for (std::int64_t chunk = 0; chunk < chunks_; ++chunk) {
    const std::int64_t first = iterations_.begin + (chunk * length);
    const std::int64_t end = std::min(first + length, iterations_.end);
    set(TileScalar::chunk_begin, first);
    set(TileScalar::chunk_end, end);
    set(TileScalar::resumes, chunk > 0 ? 1 : 0);
    set(TileScalar::finishes, chunk + 1 == chunks_ ? 1 : 0);
    const bool is_new =
        choose_set((first_set + static_cast<std::size_t>(chunk)) % sets_.size(), {tile.x, tile.z, chunk});
    for (std::int64_t y = tile.y.begin; y < tile.y.end; y += shape.rows) {
      const Area band{tile.x, {y, std::min(y + shape.rows, tile.y.end)}, tile.z};
      set(TileScalar::y, y);
      failures |= run_helpers(band, end - first, is_new && y == tile.y.begin);
      failures |= routines_.run(0, words_.data(), scratch_, band);
    }
  }
  return failures;
}

bool TileWalker::choose_set(std::size_t set, const Packed& wanted) {
  for (const Routines::Panel& panel : routines_.panels()) {
    if (!panel.shared) continue;
    words_[ArgumentLayout::input_address(panel.input)] =
        word_for(scratch_ + routines_.scratch_bytes(set) + panel.place);
  }
  return std::exchange(sets_[set], wanted) != wanted || !tiled_->loop_bounds;
}

void TileWalker::set(TileScalar scalar, std::int64_t value) {
  words_[layout_.scalar(tiled_->index_of(scalar))] = static_cast<std::uint32_t>(value);
}

std::uint32_t TileWalker::run_helpers(const Area& band, std::int64_t iterations, bool shared_too) {
  std::uint32_t failures = 0;
  for (std::size_t index = 1; const HelperKernel& helper : tiled_->helpers) {
    if (shared_too || helper.follows_rows()) failures |= run_helper(helper, index, band, iterations);
    index += routines_.plan().nests[index].rows > 1 ? 2 : 1;
  }
  return failures;
}

std::uint32_t TileWalker::run_helper(const HelperKernel& helper, std::size_t index, const Area& band,
                                     std::int64_t iterations) {
  const auto extent = [&](std::size_t axis) {
    const std::array sizes{helper.kernel.grid.at(axis).high, band.x.size(), band.y.size(), iterations};
    return sizes.at(static_cast<std::size_t>(helper.extents.at(axis)));
  };
  std::copy_n(words_.begin(), layout_.output_address(0), helper_words_.begin());
  for (std::size_t output = 0; output < helper.kernel.outputs.size(); ++output) {
    helper_words_[layout_.output_address(output)] = words_[ArgumentLayout::input_address(helper.first_panel + output)];
  }
  const LoopNest& nest = routines_.plan().nests[index];
  const std::int64_t width = nest.rows > 1 ? extent(0) / nest.step * nest.step : extent(0);
  const std::int64_t height = extent(1) / nest.rows * nest.rows;
  std::uint32_t failures = 0;
  const auto fill = [&](std::size_t which, const Area& area) {
    if (area.x.size() > 0 && area.y.size() > 0) failures |= routines_.run(which, helper_words_.data(), scratch_, area);
  };
  for (std::int64_t z = 0; z < extent(2); ++z) {
    fill(index, {{0, width}, {0, height}, z});
    fill(index + 1, {{width, extent(0)}, {0, height}, z});
    fill(index + 1, {{0, extent(0)}, {height, extent(1)}, z});
  }
  return failures;
}

}  // namespace polykern::cpu
