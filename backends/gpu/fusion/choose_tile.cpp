#include "backends/gpu/fusion/choose_tile.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <random>
#include <set>

#include "backends/common/errors.hpp"
#include "backends/gpu/fusion/tile_costs.hpp"

namespace polykern::gpu {
namespace {

constexpr std::uint32_t kMostBlockCells = 104;

/// Gives each lane as many cells as a row then needs.
Schedule spanning_the_row(Schedule shape, const Space& space) {
  if (const std::optional<std::uint32_t> axis = space.spanned()) {
    const std::uint32_t step = shape.threads[*axis] * shape.run[*axis];
    shape.block[*axis] = (static_cast<std::uint32_t>(space.size(*axis).high) + step - 1) / step * shape.run[*axis];
  }
  return shape;
}

/// Only the parts that a group of stages heeds.
Schedule fitted(const Schedule& given, const Space& space) {
  Schedule shape{.interior = given.interior && !space.spanned()};
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    if (space.size(axis).high == 1) continue;
    shape.threads[axis] = given.threads[axis];
    shape.block[axis] = given.block[axis];
    shape.run[axis] = axis == space.spanned() ? given.run[axis] : std::min(given.run[axis], given.block[axis]);
  }
  return spanning_the_row(shape, space);
}

/// Whether it computes each cell so often that even a small test would be slow.
bool is_wasteful(const TileChoice& choice, const Reach& halo) {
  if (!choice.recompute) return volume(choice.shape.tile()) > 16 * volume(Padding::of(choice, halo)->inner);
  return cells_with(halo, choice.shape.block) > 40;
}

class TileChooser {
 public:
  TileChooser(const Space& space, const DeviceModel& device) : space_(space), costs_(space, device) {}

  TileChoice take(const Schedule& given) {
    const TileChoice choice{fitted(given, space_)};
    if (!costs_.estimate(costs_.demand(space_.all()), choice))
      backend::decline("the stages do not fit the schedule that is forced");
    return choice;
  }

  /// Small tiles make many borders. Later draws are larger, in case the halo is.
  TileChoice draw(std::uint64_t seed) {
    constexpr std::uint32_t kDraws = 48;
    std::mt19937_64 dice(seed + space_.all().end);
    const auto up_to = [&](std::uint32_t most) { return static_cast<std::uint32_t>(1 + dice() % most); };
    const TileCosts::Demand demand = costs_.demand(space_.all());
    const Reach& halo = demand.halo;
    for (std::uint32_t nth = 0; nth < kDraws; ++nth) {
      Schedule shape{.interior = up_to(2) == 1};
      for (std::uint32_t axis = 0; axis < 3; ++axis) {
        shape.run[axis] = up_to(axis == 0 ? 4 : 2);
        shape.block[axis] = shape.run[axis] * (up_to(4) == 1 ? 2 : 1);
        const auto width = static_cast<std::uint32_t>(halo[axis].high - halo[axis].low);
        shape.threads[axis] =
            axis == space_.spanned() ? 1U << (up_to(5 + nth / 8) - 1) : width / shape.block[axis] + up_to(3 + nth / 16);
      }
      const TileChoice choice{fitted(shape, space_), up_to(3) == 1};
      const std::optional<TileEstimate> estimate = costs_.estimate(demand, choice);
      if (estimate && estimate->is_practical && volume(choice.shape.block) <= 8 + nth && !is_wasteful(choice, halo))
        return choice;
    }
    backend::decline("the stages fit no small tile");
  }

  TileChoice choose() {
    space_.spanned() ? list_rows(*space_.spanned()) : list_boxes();
    const std::size_t count = space_.all().end;
    const auto [cycles, choice] = best_for(space_.all());
    if (cycles == kNoTile) backend::decline("the stages fit no tile");
    if (cycles > costs_.cycles_apart(space_.all())) backend::decline("the stages are faster apart");
    for (const std::size_t cut : std::set{std::size_t{1}, count / 2, count - 1}) {
      if (cut > 0 && least_cycles({0, cut}) + least_cycles({cut, count}) < cycles)
        backend::decline("the stages are faster as {} and {}", cut, count - cut);
    }
    return choice;
  }

 private:
  static constexpr double kNoTile = std::numeric_limits<double>::infinity();

  void offer(const Schedule& given) {
    const Schedule shape = fitted(given, space_);
    if (volume(shape.block) <= kMostBlockCells && std::ranges::count(shapes_, shape) == 0) shapes_.push_back(shape);
  }

  /// A block is one run, so that most neighbours are registers.
  void list_boxes() {
    constexpr std::array<Extent, 11> kBlocks{{{4, 8, 1},
                                              {4, 4, 1},
                                              {4, 2, 1},
                                              {2, 8, 1},
                                              {2, 4, 1},
                                              {1, 8, 1},
                                              {1, 4, 1},
                                              {1, 1, 1},
                                              {4, 2, 2},
                                              {2, 2, 4},
                                              {1, 2, 8}}};
    constexpr std::array<Extent, 10> kThreads{{{32, 8, 1},
                                               {16, 16, 1},
                                               {32, 4, 1},
                                               {16, 8, 1},
                                               {8, 8, 1},
                                               {64, 4, 1},
                                               {256, 1, 1},
                                               {8, 8, 4},
                                               {16, 4, 4},
                                               {32, 8, 2}}};
    for (const Extent block : kBlocks) {
      for (const Extent threads : kThreads) {
        Schedule shape{
            .threads = threads, .block = block, .run = block, .interior = costs_.tests_borders() || costs_.width() < 4};
        // On a small grid, most tiles meet a border.
        for (std::uint32_t axis = 0; axis < 3; ++axis) {
          const double cells = costs_.cells_along(axis);
          shape.interior = shape.interior && (cells == 1 || cells >= 4 * shape.tile()[axis]);
        }
        offer(shape);
      }
    }
  }

  void list_rows(std::uint32_t axis) {
    const std::uint32_t across = axis == 0 ? 1 : 0;
    const std::uint32_t run = axis == 0 && costs_.has_computed_indices() ? 1 : costs_.width();
    const auto longest = std::bit_ceil(static_cast<std::uint32_t>(space_.size(axis).high));
    for (std::uint32_t lanes = 1; lanes <= std::min(longest, 1024U); lanes *= 2) {
      for (const std::uint32_t invocations : {128U, 256U, 512U, 1024U}) {
        for (const std::uint32_t rows : {1U, 2U, 4U}) {
          Schedule shape{.run = {run, 1, 1}};
          shape.threads[axis] = lanes;
          shape.threads[across] = std::max(invocations / lanes, 1U);
          shape.block[across] = shape.run[across] = across == 0 ? std::min(rows, run) : rows;
          if ((invocations <= 256 || axis > 0) && (rows == 1 || !costs_.has_computed_indices())) offer(shape);
        }
      }
    }
  }

  [[nodiscard]] std::pair<double, TileChoice> best_for(StageRange range) const {
    const TileCosts::Demand demand = costs_.demand(range);
    std::pair<double, TileChoice> best{kNoTile, {}};
    for (const Schedule& shape : shapes_) {
      for (const bool recompute : {false, true}) {
        const std::optional<TileEstimate> estimate = costs_.estimate(demand, {shape, recompute});
        if (estimate && estimate->is_practical && estimate->cycles < best.first)
          best = {estimate->cycles, {shape, recompute}};
      }
    }
    return best;
  }

  [[nodiscard]] double least_cycles(StageRange range) const {
    const double apart = costs_.cycles_apart(range);
    return range.end - range.first == 1 ? apart : std::min(apart, best_for(range).first);
  }

  const Space& space_;
  TileCosts costs_;
  std::vector<Schedule> shapes_;
};

}  // namespace

TileChoice choose_tile(const Space& space, const std::optional<Schedule>& forced, const DeviceModel& device) {
  TileChooser chooser(space, device);
  if (forced) return chooser.take(*forced);
  return space.program().shuffle != 0 ? chooser.draw(space.program().shuffle) : chooser.choose();
}

}  // namespace polykern::gpu
