#include "backends/cpu/runtime/strip_walker.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace polykern::cpu {
namespace {

IndexRange common_part(IndexRange one, IndexRange other) {
  return {std::clamp(one.begin, other.begin, other.end), std::clamp(one.end, other.begin, other.end)};
}

std::int64_t cells_before(const PerAxis& cell, const PerAxis& strides) {
  return std::inner_product(cell.begin(), cell.end(), strides.begin(), std::int64_t{0});
}

}  // namespace

StripWalker::StripWalker(const StripLaunch& launch)
    : launch_(launch),
      memory_(scratch_for(launch.bytes, own_)),
      ahead_(launch.prefetched),
      position_(launch.ranges.size()) {
  // Cells that overshoot are computed from whatever lies there, and some processors are slow on subnormal numbers.
  const auto overshoots = [](const Cut& cut) {
    return std::ranges::any_of(cut.spans, [](const Span& span) { return span.axis == 0 && span.halo() > 0; });
  };
  if (std::ranges::any_of(launch.plan.cuts, overshoots)) std::memset(memory_, 0, launch.window_bytes);
  for (const StripLaunch::Stage& stage : launch.stages) {
    TileWalker& tiles =
        progress_.emplace_back(TileWalker(*stage.routines, stage.call, memory_ + stage.scratch, stage.sets)).tiles;
    tiles.words()[ArgumentLayout::read_ahead()] = word_for(ahead_.words());
    const auto hold = [&](std::size_t input, const StripLaunch::Held& held) {
      tiles.words()[ArgumentLayout::input_address(input)] = word_for(memory_ + held.place);
      tiles.words()[ArgumentLayout::input_count(input)] = held.count;
      std::fill_n(tiles.words() + ArgumentLayout::input_edge(input, 0), 2, 0);
    };
    for (const StripLaunch::Source& source : stage.sources) hold(source.input, source.held);
    const std::optional<TiledKernel>& tiled = stage.routines->plan().tiled;
    if (tiled && tiled->carry && !stage.outputs.empty()) hold(*tiled->carry, stage.outputs.front());
  }
}

void StripWalker::run(IndexRange strips) {
  const std::vector<std::int64_t>& counts = launch_.ranges;
  for (std::int64_t strip = strips.begin; strip < strips.end;) {
    std::int64_t rest = strip;
    for (std::size_t cut = counts.size(); cut-- > 0; rest /= counts[cut]) position_[cut] = rest % counts[cut];
    const IndexRange ranges{position_.back(), std::min(position_.back() + strips.end - strip, counts.back())};
    start(ranges);
    for (std::int64_t range = ranges.begin - launch_.lead; range < ranges.end; ++range) {
      position_.back() = range + 1;
      ahead_.aim_at(position_);
      for (std::size_t stage = 0; stage < progress_.size(); ++stage) advance(stage, range);
    }
    strip += ranges.size();
  }
}

void StripWalker::start(IndexRange ranges) {
  const std::vector<Cut>& cuts = launch_.plan.cuts;
  for (std::size_t stage = 0; stage < progress_.size(); ++stage) {
    const PerAxis& grid = launch_.stages[stage].grid;
    Progress& progress = progress_[stage];
    progress.box = progress.owned = {{{0, grid[0]}, {0, grid[1]}, {0, grid[2]}}};
    for (std::size_t cut = 0; cut < cuts.size(); ++cut) {
      const IndexRange own = cut + 1 < cuts.size() ? IndexRange{position_[cut], position_[cut] + 1} : ranges;
      const Span& span = cuts[cut].spans[stage];
      const auto [first, last] = IndexRange{own.begin * cuts[cut].tile, own.end * cuts[cut].tile};
      IndexRange& box = progress.box.at(span.axis);
      progress.owned.at(span.axis) = common_part({first * span.scale, last * span.scale}, box);
      box = common_part({span.begin(first), cuts[cut].slides ? span.begin(first) : span.end(last)}, box);
      progress.origin.at(span.axis) = std::min(box.begin, grid.at(span.axis) - 1);
    }
  }
}

void StripWalker::advance(std::size_t stage, std::int64_t range) {
  Progress& progress = progress_[stage];
  const Cut& cut = launch_.plan.cuts.back();
  const Span& span = cut.spans[stage];
  const std::int64_t length = launch_.stages[stage].grid[span.axis];
  IndexRange& cells = progress.box[span.axis];
  const std::int64_t first = cut.slides ? cells.end : std::clamp<std::int64_t>(span.begin(range * cut.tile), 0, length);
  cells = {first, std::clamp(span.end((range + 1) * cut.tile), first, length)};
  // A halo that is computed anew belongs to other strips, and may end in cells that were made from stale numbers.
  if (!cut.slides) progress.owned[span.axis] = {range * cut.tile * span.scale, (range + 1) * cut.tile * span.scale};

  const std::optional<Window>& window = launch_.plan.stages[stage].window;
  if (!window || window->axes[span.axis].kind != WindowAxis::Kind::folded) {
    progress.origin[span.axis] = std::min(first, length - 1);
    return compute(stage, progress.box, progress.origin);
  }
  const std::int64_t ring = window->axes[span.axis].extent;
  std::int64_t& turn = progress.origin[span.axis];
  Box part = progress.box;
  for (turn = first / ring * ring; turn < cells.end; turn += ring) {
    part[span.axis] = common_part(cells, {turn, turn + ring});
    compute(stage, part, progress.origin);
  }
  turn = std::max<std::int64_t>(turn - (2 * ring), 0);
}

void StripWalker::compute(std::size_t stage, const Box& box, const PerAxis& origin) {
  if (std::ranges::any_of(box, [](IndexRange cells) { return cells.size() <= 0; })) return;
  const StripLaunch::Stage& given = launch_.stages[stage];
  const LaunchPlan& plan = given.routines->plan();
  const ArgumentLayout layout(plan.nests.front().kernel);
  TileWalker& tiles = progress_[stage].tiles;
  std::uint64_t* words = tiles.words();
  for (const StripLaunch::Source& source : given.sources)
    std::ranges::copy(progress_[source.producer].origin, words + layout.origin(source.input, plan.windows));
  for (std::size_t output = 0; const StripLaunch::Held& held : given.outputs) {
    words[layout.output_address(output++)] =
        word_for(memory_ + held.place) -
        static_cast<std::uint64_t>(cells_before(origin, given.strides) * held.cell_bytes);
  }

  Box cells = box;
  PerAxis first = origin;
  for (const RowMerge merge : plan.merges) {
    const std::int64_t width = cells_for_row(merge, cells[0].end);
    cells = {{{cells[1].begin * width, cells[1].end * width}, cells[2], {0, 1}}};
    first = {first[1] * width, first[2], 0};
  }
  if (plan.tiled && plan.tiled->carry && !given.outputs.empty())
    std::ranges::copy(first, words + layout.origin(*plan.tiled->carry, plan.windows));
  for (std::int64_t z = cells[2].begin; z < cells[2].end; ++z) tiles.cover({cells[0], cells[1], z});
  copy_out(stage, box, origin);
}

void StripWalker::copy_out(std::size_t stage, const Box& box, const PerAxis& origin) {
  const StripLaunch::Stage& given = launch_.stages[stage];
  for (const StripLaunch::Held& held : given.outputs) {
    if (held.stored == nullptr) continue;
    Box cells;
    std::ranges::transform(box, progress_[stage].owned, cells.begin(), common_part);
    const PerAxis strides{1, given.grid[0], given.grid[0] * given.grid[1]};
    // Whole rows that have no padding are one stretch.
    const std::int64_t rows = cells[0].size() == strides[1] && given.strides[1] == strides[1] ? cells[1].size() : 1;
    for (std::int64_t z = cells[2].begin; z < cells[2].end && cells[0].size() > 0; ++z) {
      for (std::int64_t y = cells[1].begin; y < cells[1].end; y += rows) {
        const PerAxis cell{cells[0].begin, y, z};
        const std::int64_t inside = cells_before(cell, given.strides) - cells_before(origin, given.strides);
        std::copy_n(memory_ + held.place + (inside * held.cell_bytes), rows * cells[0].size() * held.cell_bytes,
                    held.stored + (cells_before(cell, strides) * held.cell_bytes));
      }
    }
  }
}

}  // namespace polykern::cpu
