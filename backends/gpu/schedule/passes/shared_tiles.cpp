#include "backends/gpu/schedule/passes/shared_tiles.hpp"

#include <algorithm>
#include <map>

#include "ir/analysis/recomputable.hpp"
#include "ir/transform/recompute.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// The iterations that one wide access may read.
constexpr std::uint32_t kLongestRun = 4;

/// Whether the group's invocations all hold a value already when they come to the loop.
bool is_available(const Dependence& dependence, const Instruction* loop, const Instruction& maker) {
  return loop != nullptr && &maker != loop && (dependence.axes(maker.result) & ~kAlongZ) == 0 &&
         !dependence.encloses(*loop, maker);
}

/// What an invocation can work out for another cell, and for another iteration of the loop if there is one.
Recomputable recomputable_in(const AccessPatterns& patterns, const Instruction* loop) {
  const auto is_given = [&](const Instruction& maker) { return is_available(patterns, loop, maker); };
  return Recomputable(patterns.kernel(), loop, is_given);
}

/// The last value that follows from a read, and from nothing that other cells of its row or column would not share. A
/// tile holds that, so that a conversion or a mask is applied once.
const Instruction* operand_from(const AccessPatterns& patterns, const Instruction& loop, const Instruction& read) {
  const Recomputable recomputable = recomputable_in(patterns, &loop);
  const auto side_of = [&](const Instruction& any) { return patterns.axes(any.result) & ~kAlongZ; };
  for (const Instruction* last = &read;;) {
    std::vector<const Instruction*> users;
    walk(loop.regions[0], [&](const Instruction& any) {
      if (std::ranges::count(any.operands, last->result) > 0) users.push_back(&any);
    });
    if (users.size() != 1) return last;
    const Instruction& user = *users.front();
    if (!is_float(user.result.type) || side_of(user) != side_of(read) || user.op == Op::read ||
        patterns.parent(user) != patterns.parent(read) || recomputable.slice(user.result).empty()) {
      return last;
    }
    last = &user;
  }
}

/// What one read gives. Its columns are cells along `axis`, and its rows iterations of `loop`, or else cells along y.
struct SharedTile {
  const Instruction* read = nullptr;
  const Instruction* operand = read;  ///< What the tile holds: the read, or something that follows from it.
  const Instruction* loop = nullptr;
  std::uint32_t axis = 0;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint32_t pitch = 0;
  bool downward = false;  ///< The input runs from row to row.
  std::uint32_t run = 1;  ///< The entries that an invocation fetches in a row.
  std::uint32_t slot = 0;

  [[nodiscard]] std::uint32_t size() const { return rows * pitch; }
};

class TileCacher : public Coarsener {
 public:
  TileCacher(const Kernel& kernel, Builder& builder, const Tiling& tiling, const Schedule& schedule, std::uint64_t room)
      : Coarsener(kernel, builder, tiling.cells()),
        tiling_(tiling),
        schedule_(schedule),
        room_(room),
        lane_(lane_of(builder, schedule).number),
        self_(invocation(builder) % volume(schedule.threads)) {}

  std::set<std::uint32_t> run() {
    if (schedule_.transpose && schedule_.tile()[2] == 1) cache_transposed();
    put(compute());
    return inputs_;
  }

 protected:
  void jam(const Instruction& instruction, const Members& members) override {
    if (const auto cached = in_use_.find(&instruction); cached != in_use_.end()) {
      return use(cached->second.first, cached->second.second, members);
    }
    if (instruction.op == Op::for_ && schedule_.depth > 1 && schedule_.tile()[2] == 1 && !in_loop_ &&
        lanes_agree(instruction)) {
      const std::vector<SharedTile> tiles = tiles_for(instruction);
      if (!tiles.empty()) return cache_loop(instruction, tiles, members);
    }
    Coarsener::jam(instruction, members);
  }

 private:
  struct TileEntry {
    TilePosition row;
    TilePosition column;
    Value value{};
  };

  /// Whether all lanes make the same number of iterations, as barriers need. An inner loop may follow a lane's counter.
  [[nodiscard]] bool lanes_agree(const Instruction& loop) const {
    return schedule_.lanes == 1 || patterns().parent(loop) == nullptr;
  }

  bool make_room(SharedTile& tile, std::uint32_t copies) {
    const Type type = tile.operand->result.type;
    const std::uint64_t bytes = std::uint64_t{copies} * tile.size() * size_of(type);
    if (bytes > room_) return false;
    room_ -= bytes;
    tile.slot = builder().add_slot({.type = type, .length = copies * tile.size(), .shared = true});
    inputs_.insert(tile.read->input());
    return true;
  }

  void cache_transposed() {
    const auto [columns, rows, layers] = schedule_.tile();
    for (const Instruction* read : transposable_reads(patterns())) {
      // An odd pitch puts the entries of a column in different banks.
      SharedTile tile{.read = read, .rows = rows, .columns = columns, .pitch = columns + 1, .downward = true};
      tile.run = std::min({patterns().width_along_axis(*read, 1), tiling_.neighbours(1), rows});
      if (!make_room(tile, 1)) continue;
      store(tile, self_.like(0), fetch(tile, *read, {}));
      in_use_.insert({read, {tile, self_.like(0)}});
    }
    if (!in_use_.empty()) builder().barrier();
  }

  std::vector<SharedTile> tiles_for(const Instruction& loop) {
    std::vector<SharedTile> tiles;
    for (const Instruction* read : cacheable_reads(patterns(), loop)) {
      const std::uint32_t axis = (patterns().axes(read->result) & kAlongX) != 0 ? 0 : 1;
      const std::uint32_t columns = schedule_.tile()[axis];
      const Instruction* operand = operand_from(patterns(), loop, *read);
      if (std::ranges::count(tiles, operand, &SharedTile::operand) > 0) continue;
      SharedTile tile{.read = read,
                      .operand = operand,
                      .loop = &loop,
                      .axis = axis,
                      .rows = schedule_.depth,
                      .columns = columns,
                      .pitch = columns};
      tile.downward = runs_downward(patterns(), *read, loop, axis);
      if (tile.downward) {
        tile.pitch += std::min(schedule_.run[axis], 4U);
        tile.run = std::min(patterns().width_along_loop(*read, loop), tile.rows);
      } else {
        tile.run = std::min(patterns().width_along_axis(*read, axis), tiling_.neighbours(axis));
      }
      if (make_room(tile, 2 * schedule_.lanes)) tiles.push_back(tile);
    }
    return tiles;
  }

  void cache_loop(const Instruction& loop, const std::vector<SharedTile>& tiles, const Members& members) {
    const Iterations iterations(builder(), mapped(0, loop.operands[0]), mapped(0, loop.operands[1]), loop.step());
    const std::uint32_t depth = schedule_.depth;
    const Term chunks = iterations.count() / depth;
    // Each lane has two halves of each tile, and chunk n uses half n % 2.
    const auto base_of = [&](const SharedTile& tile, Term half) { return (lane_ * 2 + half) * tile.size(); };
    const auto fill = [&](Term first, Term half, const std::function<void()>& meanwhile) {
      const auto counter_at = [&](const TilePosition& row) { return iterations.counter(first + row.start, row.later); };
      // Nothing waits for the reads until the operands are made of them.
      for (const SharedTile& tile : tiles) fetch(tile, *tile.read, counter_at);
      meanwhile();
      for (const SharedTile& tile : tiles) store(tile, base_of(tile, half), fetch(tile, *tile.operand, counter_at));
      builder().barrier();
    };
    const auto write_iteration = [&](Value counter) {
      for (const std::size_t cell : members) replace(cell, loop.result, counter);
      jam_region(loop.regions[0], members);
    };
    const auto write_iterations = [&](Term half, Term start, Term row, std::uint32_t count) {
      for (std::uint32_t later = 0; later < count; ++later) {
        for (const SharedTile& tile : tiles)
          in_use_[tile.operand] = {tile, base_of(tile, half) + (row + later) * tile.pitch};
        write_iteration(iterations.counter(start + row, later));
      }
    };
    const auto write_rows = [&](Term half, Term start, Term first, Term rows, std::uint32_t unroll) {
      if (rows.known() == unroll) return write_iterations(half, start, first, unroll);
      repeat(rows / unroll, [&](Term step, Label) { write_iterations(half, start, first + step * unroll, unroll); });
    };
    // The last tile ends where the loop's whole runs do, so it holds those that fill no chunk. If there are none, the
    // last chunk fetches its own tile again, which is cheaper than a branch.
    const std::uint32_t run = (iterations.count() % depth).known() == 0 ? depth : std::min(depth, kLongestRun);
    const Term last_run = iterations.count() / run - depth / run;
    const Term rest = select(chunks > 0, iterations.count() % depth / run, 0) * run;

    in_loop_ = true;
    const Term zero = chunks.like(0);
    const auto start = [&] { fill(zero, zero, [] {}); };
    if (!chunks.known()) builder().if_((chunks > 0).value, start);
    if (chunks.known() > 0) start();
    repeat(chunks, [&](Term chunk, Label) {
      fill(lesser((chunk + 1) * (depth / run), last_run) * run, (chunk + 1) % 2,
           [&] { write_rows(chunk % 2, chunk * depth, zero, zero.like(depth), std::min(schedule_.unroll, depth)); });
    });
    write_rows(chunks % 2, last_run * run, depth - rest, rest, rest.known() ? std::min(schedule_.unroll, run) : 1);
    // A loop around this one fills the tiles again.
    if (rest.known() != 0 && patterns().parent(loop) != nullptr) builder().barrier();
    for (const SharedTile& tile : tiles) in_use_.erase(tile.operand);
    const Term done = chunks * depth + rest;
    repeat(iterations.count() - done,
           [&](Term iteration, Label) { write_iteration(iterations.counter(done + iteration)); });
    in_loop_ = false;
  }

  /// This invocation's share of a tile. In a group with more invocations than runs, the rest fetch the same again.
  std::vector<TileEntry> fetch(const SharedTile& tile, const Instruction& wanted,
                               const std::function<Value(const TilePosition& row)>& counter_at) {
    const std::uint32_t runs_per_line = (tile.downward ? tile.rows : tile.columns) / tile.run;
    const std::uint32_t lines = tile.downward ? tile.columns : tile.rows;
    const std::vector<const Instruction*> slice = recomputable_in(patterns(), tile.loop).slice(wanted.result);
    std::vector<TileEntry> entries;
    const std::uint32_t threads = volume(schedule_.threads);
    // An invocation takes iterations that follow each other, since those may share much of their indices.
    const std::uint32_t together =
        tile.downward || runs_per_line > threads ? 1 : std::max(runs_per_line * lines / threads, 1U);
    for (std::uint32_t first = 0; first < runs_per_line * lines; first += threads) {
      const TilePosition line{self_ / runs_per_line % lines * together, together,
                              first / (together > 1 ? threads : runs_per_line)};
      for (std::uint32_t later = 0; later < tile.run; ++later) {
        const TilePosition along{self_ % runs_per_line * tile.run, tile.run, first % runs_per_line * tile.run + later};
        TileEntry& entry = entries.emplace_back(tile.downward ? TileEntry{along, line} : TileEntry{line, along});
        entry.value = value_of(tile, entry, slice, tile.loop != nullptr ? counter_at(entry.row) : Value{});
      }
    }
    return entries;
  }

  Value value_of(const SharedTile& tile, const TileEntry& entry, const std::vector<const Instruction*>& slice,
                 Value counter) {
    const auto substitute = [&](const Instruction& maker) -> Value {
      if (&maker == tile.loop) return counter;
      if (is_available(patterns(), tile.loop, maker)) return mapped(0, maker.result);
      if (maker.op != Op::cell) return {};
      if (maker.axis() == 2) return tiling_.coordinate(2, tiling_.position(2, 0));
      return tiling_.coordinate(maker.axis(), maker.axis() == tile.axis ? entry.column : entry.row);
    };
    const auto always_runs = [&](const Instruction& maker) {
      const Instruction* parent = patterns().parent(maker);
      return parent == nullptr || parent == tile.loop ||
             (tile.loop != nullptr && patterns().encloses(*parent, *tile.loop));
    };
    return recompute(builder(), slice, substitute, always_runs);
  }

  void store(const SharedTile& tile, Term base, const std::vector<TileEntry>& entries) {
    const auto store_all = [&] {
      for (const auto& [row, column, value] : entries) {
        const Term start = base + row.start * tile.pitch + column.start;
        store_shared(tile.slot, start + (row.later * tile.pitch + column.later), value);
      }
    };
    const std::uint32_t runs = tile.rows * tile.columns / tile.run;
    if (runs >= volume(schedule_.threads)) return store_all();
    builder().if_((self_ < runs).value, store_all);
  }

  void use(const SharedTile& tile, Term base, const Members& members) {
    std::map<std::uint32_t, Value> loaded;
    for (const std::size_t cell : members) {
      const TilePosition row = tile.loop != nullptr ? TilePosition{base.like(0)} : tiling_.position(1, cell);
      const TilePosition column = tiling_.position(tile.axis, cell);
      const std::uint32_t later = row.later * tile.pitch + column.later;
      if (!loaded[later]) loaded[later] = load_shared(tile.slot, base + row.start * tile.pitch + column.start + later);
      replace(cell, tile.operand->result, loaded[later]);
    }
  }

  const Tiling& tiling_;
  Schedule schedule_;
  std::uint64_t room_;
  Term lane_;
  Term self_;  ///< The invocation's number among those of its lane.
  std::map<const Instruction*, std::pair<SharedTile, Term>> in_use_;  ///< Where each read's current values start.
  std::set<std::uint32_t> inputs_;
  bool in_loop_ = false;
};

}  // namespace

std::vector<const Instruction*> cacheable_reads(const AccessPatterns& patterns, const Instruction& loop) {
  if (loop.op != Op::for_ || !runs_straight(loop) || (patterns.flow_within(loop) & ~kAlongZ) != 0) return {};
  const Recomputable recomputable = recomputable_in(patterns, &loop);
  std::vector<const Instruction*> reads = reads_in(loop.regions[0]);
  std::erase_if(reads, [&](const Instruction* read) {
    const Axes axes = patterns.axes(read->result) & ~kAlongZ;
    return !patterns.varies_in(loop, read->result) || (axes != kAlongX && axes != kAlongY) ||
           recomputable.slice(read->result).empty();
  });
  return reads;
}

bool runs_downward(const AccessPatterns& patterns, const Instruction& read, const Instruction& loop,
                   std::uint32_t axis) {
  return patterns.along_loop(read, loop).dense() && !patterns.along_axis(read, axis).dense();
}

std::vector<const Instruction*> transposable_reads(const AccessPatterns& patterns) {
  const Recomputable recomputable(patterns.kernel());
  std::vector<const Instruction*> reads = patterns.transposed_reads();
  std::erase_if(reads, [&](const Instruction* read) { return recomputable.slice(read->result).empty(); });
  return reads;
}

std::set<std::uint32_t> compute_with_shared_tiles(const Kernel& kernel, Builder& builder, const Tiling& tiling,
                                                  const Schedule& schedule, std::uint64_t shared_bytes) {
  return TileCacher(kernel, builder, tiling, schedule, shared_bytes).run();
}

}  // namespace polykern::gpu
