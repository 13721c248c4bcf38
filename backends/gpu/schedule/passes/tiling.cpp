// Places are u32, since a tile that overhangs the largest grid passes the end of i32.
#include "backends/gpu/schedule/passes/tiling.hpp"

#include <numeric>
#include <utility>

namespace polykern::gpu {

using namespace ir;

namespace {

std::array<Term, 3> thread_of(Builder& builder, const Schedule& schedule) {
  const auto [width, height, depth] = schedule.threads;
  const Term number =
      schedule.stretch > 0 ? invocation(builder) / schedule.lanes : invocation(builder) % volume(schedule.threads);
  const Term z = number / (width * height) % depth;
  if (schedule.depth == 1 || width < 8 || height < 4) return {number % width, number / width % height, z};
  // 32 invocations in a row cover 8 x 4 blocks, and every four a square. NVIDIA's shared memory serves a wide load in
  // half the cycles if the addresses come in such pairs.
  const Term patch = number / 32;
  return {patch % (width / 8) * 8 + number / 2 % 8,
          patch / (width / 8) % (height / 4) * 4 + number / 16 % 2 * 2 + number % 2, z};
}

}  // namespace

Term invocation(Builder& builder) { return term(builder, builder.invocation()); }

Value load_shared(std::uint32_t slot, Term index) {
  return index.builder->load(slot, index.to(Type::i32).value, Indices::in_range);
}

void store_shared(std::uint32_t slot, Term index, Value value) {
  index.builder->store(slot, index.to(Type::i32).value, value, Indices::in_range);
}

Lane lane_of(Builder& builder, const Schedule& schedule) {
  const std::uint32_t stride = schedule.stretch > 0 ? 1 : volume(schedule.threads);
  return {invocation(builder) / stride % schedule.lanes, stride};
}

Tiling::Tiling(Builder& builder, const Schedule& schedule)
    : builder_(builder), schedule_(schedule), thread_(thread_of(builder, schedule)) {
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const Bounds cells = builder.outline().grid[axis];
    const std::uint32_t tile = schedule.tile()[axis];
    granule_[axis] = cells.fixed() ? static_cast<std::uint32_t>(std::gcd(cells.low, schedule.run[axis])) : 1;
    const Value group = std::cmp_less_equal(cells.high, tile) ? builder.u32(0) : builder.group(axis);
    origin_[axis] = term(builder, group) * tile;
  }
}

std::vector<Cell> Tiling::cells() const {
  std::vector<Cell> cells(volume(schedule_.block));
  const Term first_lane = equal(lane_of(builder_, schedule_).number, 0);
  for (std::size_t index = 0; index < cells.size(); ++index) {
    Term wanted = first_lane;
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      const TilePosition at = position(axis, index);
      cells[index].at[axis] = coordinate(axis, at);
      wanted = wanted & within_grid(axis, origin_[axis] + at.start + (at.later - at.later % granule_[axis]));
    }
    cells[index].wanted = wanted.value;
  }
  return cells;
}

std::vector<Cell> Tiling::unchecked_cells() const {
  std::vector<Cell> cells(volume(schedule_.block));
  for (std::size_t index = 0; index < cells.size(); ++index) {
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      const TilePosition at = position(axis, index);
      cells[index].at[axis] = ((origin_[axis] + at.start).to(Type::i32) + at.later).value;
    }
  }
  return cells;
}

Cell Tiling::unchecked_cell(Term index) const {
  Cell cell{.wanted = builder_.boolean(true)};
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const std::uint32_t run = schedule_.run[axis];
    const Term nth = index % schedule_.block[axis];
    const Term place = origin_[axis] + (nth / run * schedule_.threads[axis] + thread_[axis]) * run + nth % run;
    cell.at[axis] = place.to(Type::i32).value;
    cell.wanted = (place.with(cell.wanted) & within_grid(axis, place)).value;
    index = index / schedule_.block[axis];
  }
  return cell;
}

Term Tiling::block_fits() const {
  const Term last = term(builder_, builder_.u32(volume(schedule_.block) - 1));
  return last.with(unchecked_cell(last).wanted);
}

TilePosition Tiling::position(std::uint32_t axis, std::size_t cell) const {
  // With shared tiles every other row goes backward, so that each product reuses an operand of the one before.
  const std::size_t width = schedule_.block[0];
  if (schedule_.depth > 1 && cell / width % 2 == 1) cell ^= width - 1;
  for (std::uint32_t faster = 0; faster < axis; ++faster) cell /= schedule_.block[faster];
  const auto nth = static_cast<std::uint32_t>(cell % schedule_.block[axis]);
  const std::uint32_t run = schedule_.run[axis];
  return {thread_[axis] * run, run, (nth - nth % run) * schedule_.threads[axis] + nth % run};
}

Value Tiling::coordinate(std::uint32_t axis, const TilePosition& position) const {
  const Term start = origin_[axis] + position.start;
  if (!overhangs(axis)) return (start.to(Type::i32) + position.later).value;
  const std::uint32_t granule = granule_[axis];
  const Term place = start + position.later;
  const bool aligned = position.alignment >= granule;
  const Term rest = aligned ? start.like(position.later % granule) : place % granule;
  return (lesser(place - rest, size(axis) - granule).to(Type::i32) + rest.to(Type::i32)).value;
}

std::uint32_t Tiling::neighbours(std::uint32_t axis) const {
  return overhangs(axis) ? granule_[axis] : schedule_.tile()[axis];
}

bool Tiling::overhangs(std::uint32_t axis) const {
  const Bounds cells = builder_.outline().grid[axis];
  const std::uint32_t tile = schedule_.tile()[axis];
  return tile > 1 && (!cells.fixed() || cells.low % tile != 0);
}

Term Tiling::size(std::uint32_t axis) const { return term(builder_, builder_.grid(axis)).to(Type::u32); }

Term Tiling::within_grid(std::uint32_t axis, Term place) const {
  return overhangs(axis) ? place < size(axis) : place.with(builder_.boolean(true));
}

}  // namespace polykern::gpu
