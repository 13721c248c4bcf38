// Coordinates wrap as i32 does, so one unsigned comparison finds those beyond either end of the largest grid.
#include "backends/gpu/fusion/padded_tile.hpp"

#include <numeric>
#include <utility>

#include "backends/gpu/schedule/passes/tiling.hpp"

namespace polykern::gpu {

using namespace ir;

std::optional<Padding> Padding::of(const TileChoice& choice, Reach halo) {
  const Schedule& shape = choice.shape;
  if (choice.recompute) halo = {};
  Padding padding;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t step = axis == 0 ? shape.run[0] : 1;
    const std::int64_t before = -round_down(halo[axis].low, step);
    const std::int64_t inner = round_down(shape.tile()[axis] - before - halo[axis].high, step);
    if (inner <= 0) return std::nullopt;
    padding.before[axis] = static_cast<std::uint32_t>(before);
    padding.inner[axis] = static_cast<std::uint32_t>(inner);
  }
  return padding;
}

double cells_with(const Reach& halo, Extent block) {
  double cells = 1;
  for (std::size_t axis = 0; axis < 3; ++axis)
    cells *= static_cast<double>(block[axis] + halo[axis].high - halo[axis].low);
  return cells;
}

std::vector<Extent> cells_of(Extent block) {
  std::vector<Extent> cells(volume(block));
  for (std::uint32_t place = 0; place < cells.size(); ++place)
    cells[place] = {place % block[0], place / block[0] % block[1], place / block[0] / block[1]};
  return cells;
}

std::size_t place_among(Extent block, Extent cell) { return (cell[2] * block[1] + cell[1]) * block[0] + cell[0]; }

PaddedTile::PaddedTile(Builder& builder, const Space& space, const TileChoice& choice)
    : builder_(builder),
      shape_(choice.shape),
      recompute_(choice.recompute),
      padding_(*Padding::of(choice, space.halo(space.all()))) {
  for (const Reach& needed : space.needs(space.all())) {
    Block block{shape_.block};
    if (const std::optional<std::uint32_t> axis = space.placement(blocks_.size()).row_axis) block.size[*axis] = 1;
    for (std::size_t axis = 0; axis < 3 && recompute_; ++axis) {
      block.first[axis] = needed[axis].low;
      block.size[axis] += static_cast<std::uint32_t>(needed[axis].high - needed[axis].low);
    }
    blocks_.push_back(block);
  }
  Term rest = invocation(builder);
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    thread_[axis] = rest % shape_.threads[axis];
    rest = rest / shape_.threads[axis];
  }
  // The launch has the last stage's grid, and so its axes.
  for (std::uint32_t launch_axis = 0; const std::uint32_t axis : space.placement(space.all().end - 1).axes) {
    const std::int64_t inner = padding_.inner[axis];
    const std::int64_t before = padding_.before[axis];
    const std::int64_t last_group = (space.size(axis).high - 1) / inner;
    const Term group = term(builder, last_group > 0 ? builder.group(launch_axis) : builder.u32(0));
    builder.outline().group.tile[launch_axis++] = padding_.inner[axis];
    origin_[axis] = (group * padding_.inner[axis]).to(Type::i32) - padding_.before[axis];
    start_[axis] = (thread_[axis] * shape_.run[axis]).to(Type::i32) + origin_[axis];
    starts_[axis] = {-before, last_group * inner - before + std::int64_t{shape_.threads[axis] - 1} * shape_.run[axis]};
  }
}

std::int64_t PaddedTile::place(std::uint32_t axis, std::uint32_t nth) const {
  const std::uint32_t in_run = nth % shape_.run[axis];
  return (nth - in_run) * shape_.threads[axis] + in_run;
}

std::int64_t PaddedTile::place(std::size_t stage, std::uint32_t axis, std::uint32_t nth) const {
  return recompute_ ? blocks_[stage].first[axis] + nth : place(axis, nth);
}

std::optional<std::uint32_t> PaddedTile::own_cell(std::size_t stage, std::uint32_t axis, std::int64_t place) const {
  if (recompute_) return static_cast<std::uint32_t>(place - blocks_[stage].first[axis]);
  const std::int64_t run = shape_.run[axis];
  const std::int64_t period = run * shape_.threads[axis];
  if (place < 0 || std::cmp_greater_equal(place, shape_.tile()[axis]) || place % period >= run) return std::nullopt;
  return static_cast<std::uint32_t>(place / period * run + place % period);
}

Term PaddedTile::coordinate(std::uint32_t axis, std::int64_t place) const {
  return start_[axis] + start_[axis].with(builder_.constant(Constant::of_integer(Type::i32, place)));
}

Term PaddedTile::clamped(std::uint32_t axis, std::int64_t place, AxisSize size) const {
  if (is_within(axis, place, size).known() == 1) return coordinate(axis, place);
  const auto [first, count] = granule(axis, place, size.bounds);
  const Term last = term(builder_, size.value) - static_cast<double>(count);
  return lesser(coordinate(axis, first).to(Type::u32), last.to(Type::u32)).to(Type::i32) +
         static_cast<double>(place - first);
}

Term PaddedTile::is_within(std::uint32_t axis, std::int64_t place, AxisSize size) const {
  const std::int64_t first = granule(axis, place, size.bounds).first;
  if (starts_[axis].low + first >= 0 && starts_[axis].high + first < size.bounds.low)
    return term(builder_, builder_.boolean(true));
  return coordinate(axis, first).to(Type::u32) < term(builder_, size.value).to(Type::u32);
}

Term PaddedTile::is_inner(std::uint32_t axis, std::int64_t place) const {
  if (recompute_) return term(builder_, builder_.boolean(place >= 0 && std::cmp_less(place, shape_.block[axis])));
  if (padding_.inner[axis] == shape_.tile()[axis]) return term(builder_, builder_.boolean(true));
  const std::int64_t first = axis == 0 ? round_down(place, shape_.run[0]) : place;
  const Term beyond_halo =
      (thread_[axis] * shape_.run[axis]).to(Type::i32) + static_cast<double>(first - padding_.before[axis]);
  return beyond_halo.to(Type::u32) < padding_.inner[axis];
}

std::pair<std::int64_t, std::int64_t> PaddedTile::granule(std::uint32_t axis, std::int64_t place, Bounds size) const {
  const std::int64_t count = axis == 0 && size.fixed() ? std::gcd(size.low, std::int64_t{shape_.run[0]}) : 1;
  return {round_down(place, count), count};
}

}  // namespace polykern::gpu
