#include "backends/gpu/fusion/exchange.hpp"

#include <algorithm>

#include "backends/gpu/schedule/passes/tiling.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// The cells of a run, on one axis, whose readers all lie in the same run.
Bounds private_cells(const Link& link, Extent run, std::size_t axis) {
  if (link.computed) return {0, -1};
  return {std::max<std::int64_t>(link.offsets[axis].high, 0),
          std::min<std::int64_t>(link.offsets[axis].low, 0) + run[axis] - 1};
}

bool has_plane(const Link& link, Extent run, Extent cell) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!private_cells(link, run, axis).contains(Bounds::exactly(cell[axis]))) return true;
  }
  return false;
}

}  // namespace

std::uint32_t planes_for(const Link& link, Extent run) {
  std::int64_t without = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Bounds cells = private_cells(link, run, axis);
    without *= std::max<std::int64_t>(cells.high - cells.low + 1, 0);
  }
  return volume(run) - static_cast<std::uint32_t>(without);
}

void Exchange::publish(const Links& links, const std::map<TensorId, Registers>& held) {
  // A second buffer would spare this barrier, but then fewer groups fit a core, which costs more.
  if (!published_.empty()) builder_.barrier();
  published_.clear();
  std::map<Type, std::uint32_t> planes_used;
  for (const auto& [tensor, link] : links) published_[tensor] = store(link, held.at(tensor), planes_used);
  builder_.barrier();
}

Exchange::Layout Exchange::store(const Link& link, const Registers& values,
                                 std::map<Type, std::uint32_t>& planes_used) {
  const Schedule& shape = tile_.shape();
  const Type type = values[0][0].type;
  const auto [slot, fresh] = slots_.try_emplace(type);
  if (fresh) slot->second = builder_.add_slot({.type = type, .shared = true});

  Layout layout{.slot = slot->second, .first_plane = planes_used[type]};
  for (const Extent cell : cells_of(shape.run))
    layout.planes.push_back(has_plane(link, shape.run, cell) ? layout.plane_count++ : 0);
  planes_used[type] += layout.plane_count * static_cast<std::uint32_t>(values.size());
  std::uint32_t& length = builder_.outline().slots[layout.slot].length;
  length = std::max(length, planes_used[type] * volume(entries()));

  for (const Extent cell : cells_of(shape.block)) {
    Extent in_run{};
    std::array<TileIndex, 3> at{};
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      in_run[axis] = cell[axis] % shape.run[axis];
      at[axis].place = tile_.place(axis, cell[axis]);
    }
    if (!has_plane(link, shape.run, in_run)) continue;
    std::uint32_t plane = layout.first_plane + layout.planes[place_among(shape.run, in_run)];
    for (const std::vector<Value>& component : values) {
      store_shared(layout.slot, entry_of(at) + plane * volume(entries()), component[place_among(shape.block, cell)]);
      plane += layout.plane_count;
    }
  }
  return layout;
}

Value Exchange::load(TensorId tensor, std::size_t component, const std::array<TileIndex, 3>& at) {
  const Layout& layout = published_.at(tensor);
  const Extent run = tile_.shape().run;
  Term in_run = term(builder_, builder_.u32(0));
  for (std::uint32_t axis = 3; axis-- > 0;) {
    const std::optional<std::int64_t> place = at[axis].place;
    const Term nth = place ? in_run.like(static_cast<double>(*place - round_down(*place, run[axis])))
                           : (in_run.with(at[axis].coordinate) - tile_.origin(axis)).to(Type::u32) % run[axis];
    in_run = in_run * run[axis] + nth;
  }
  // With a computed index, each cell of a run has a plane.
  const Term plane = in_run.known() ? in_run.like(layout.planes[static_cast<std::size_t>(*in_run.known())]) : in_run;
  const std::uint32_t first = layout.first_plane + static_cast<std::uint32_t>(component) * layout.plane_count;
  return load_shared(layout.slot, entry_of(at) + plane * volume(entries()) + first * volume(entries()));
}

Extent Exchange::entries() const {
  const Extent tile = tile_.shape().tile();
  const Extent run = tile_.shape().run;
  return {tile[0] / run[0], tile[1] / run[1], tile[2] / run[2]};
}

Term Exchange::entry_of(const std::array<TileIndex, 3>& at) const {
  const Schedule& shape = tile_.shape();
  Term entry = term(builder_, builder_.u32(0));
  std::int64_t later = 0;
  bool in_tile = true;
  for (std::uint32_t axis = 3; axis-- > 0;) {
    const std::uint32_t count = entries()[axis];
    later *= count;
    if (const std::optional<std::int64_t> place = at[axis].place) {
      const std::int64_t runs = round_down(*place, shape.run[axis]) / shape.run[axis];
      entry = entry * count + tile_.thread(axis);
      later = static_cast<std::int32_t>(later + runs);
      in_tile = in_tile && runs >= 0 && runs + shape.threads[axis] <= count;
    } else {
      entry = entry * count + (entry.with(at[axis].coordinate) - tile_.origin(axis)).to(Type::u32) / shape.run[axis];
      in_tile = in_tile && at[axis].in_tile;
    }
  }
  entry = entry + entry.with(builder_.constant(Constant::of_integer(Type::u32, later)));
  return in_tile ? entry : lesser(entry, volume(entries()) - 1);
}

}  // namespace polykern::gpu
