#include "backends/gpu/schedule/stage.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace polykern::gpu {

using namespace ir;

namespace {

/// Whether the group's invocations all hold a value already when they come to the loop.
bool is_at_hand(const Dependence& dependence, const Instruction* loop, Value value) {
  const Instruction& maker = dependence.definition(value);
  return loop != nullptr && &maker != loop && (dependence.axes(value) & ~kAlongZ) == 0 &&
         !dependence.encloses(*loop, maker);
}

/// Whether an invocation can work a value out for another cell and another turn of the loop, if there is one.
bool can_recompute(const Dependence& dependence, const Instruction* loop, Value value, std::set<std::uint32_t>& seen) {
  constexpr std::size_t kLongest = 200;
  const Instruction& maker = dependence.definition(value);
  if (!seen.insert(value.id).second || &maker == loop || is_at_hand(dependence, loop, value)) return true;
  return seen.size() <= kLongest && info(maker.op).effect == Effect::pure &&
         std::ranges::all_of(maker.operands,
                             [&](Value operand) { return can_recompute(dependence, loop, operand, seen); });
}

bool can_recompute(const Dependence& dependence, const Instruction* loop, Value value) {
  std::set<std::uint32_t> seen;
  return can_recompute(dependence, loop, value, seen);
}

/// What one read gives. Its columns are cells along `axis`, and its rows are turns of `loop`, or else cells along y.
struct Tile {
  const Instruction* read = nullptr;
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

class Stager : public Coarsener {
 public:
  Stager(const Kernel& kernel, Builder& builder, const Tiling& tiling, const Schedule& schedule, std::uint64_t room)
      : Coarsener(kernel, builder, tiling.cells()),
        tiling_(tiling),
        schedule_(schedule),
        room_(room),
        self_(invocation(builder)) {}

  std::vector<std::uint32_t> run() {
    if (schedule_.transpose && schedule_.tile()[2] == 1) stage_transposed();
    put(compute());
    return {inputs_.begin(), inputs_.end()};
  }

 protected:
  void jam(const Instruction& instruction, const Members& members) override {
    if (const auto staged = in_use_.find(&instruction); staged != in_use_.end()) {
      return use(staged->second.first, staged->second.second, members);
    }
    if (instruction.op == Op::for_ && schedule_.depth > 1 && schedule_.tile()[2] == 1 && !in_loop_) {
      const std::vector<Tile> tiles = tiles_for(instruction);
      if (!tiles.empty()) return stage_loop(instruction, tiles, members);
    }
    Coarsener::jam(instruction, members);
  }

 private:
  struct Entry {
    Spot row;
    Spot column;
    Value value{};
  };
  /// The values of the source that have been worked out for one entry.
  using Known = std::map<std::uint32_t, Value>;

  bool make_room(Tile& tile, std::uint32_t copies) {
    const Type type = tile.read->result.type;
    const std::uint64_t bytes = std::uint64_t{copies} * tile.size() * size_of(type);
    if (bytes > room_) return false;
    room_ -= bytes;
    tile.slot = builder().add_slot({.type = type, .length = copies * tile.size(), .shared = true});
    inputs_.insert(tile.read->target);
    return true;
  }

  void stage_transposed() {
    const auto [columns, rows, layers] = schedule_.tile();
    for (const Instruction* read : transposed_reads(source(), patterns())) {
      // An odd pitch puts the entries of a column in different banks.
      Tile tile{.read = read, .rows = rows, .columns = columns, .pitch = columns + 1, .downward = true};
      tile.run = std::min({patterns().width_along_axis(*read, 1), tiling_.neighbours(1), rows});
      if (!make_room(tile, 1)) continue;
      store(tile, self_.like(0), fetch(tile, {}));
      in_use_.insert({read, {tile, self_.like(0)}});
    }
    if (!in_use_.empty()) builder().append({.op = Op::barrier});
  }

  std::vector<Tile> tiles_for(const Instruction& loop) {
    std::vector<Tile> tiles;
    for (const Instruction* read : stageable_reads(patterns(), loop)) {
      const std::uint32_t axis = (patterns().axes(read->result) & kAlongX) != 0 ? 0 : 1;
      const std::uint32_t columns = schedule_.tile()[axis];
      Tile tile{
          .read = read, .loop = &loop, .axis = axis, .rows = schedule_.depth, .columns = columns, .pitch = columns};
      tile.downward = patterns().along_loop(*read, loop).dense() && !patterns().along_axis(*read, axis).dense();
      if (tile.downward) {
        tile.pitch += std::min(schedule_.run[axis], 4U);
        tile.run = std::min(patterns().width_along_loop(*read, loop), tile.rows);
      } else {
        tile.run = std::min(patterns().width_along_axis(*read, axis), tiling_.neighbours(axis));
      }
      if (make_room(tile, 2)) tiles.push_back(tile);
    }
    return tiles;
  }

  void stage_loop(const Instruction& loop, const std::vector<Tile>& tiles, const Members& members) {
    const Iterations turns(builder(), mapped(0, loop.operands[0]), mapped(0, loop.operands[1]), loop.step());
    const std::uint32_t depth = schedule_.depth;
    const Term rounds = turns.count() / depth;
    // Each tile has two halves, and round n uses half n % 2.
    const auto fill = [&](Term round, Term half, const std::function<void()>& meanwhile) {
      std::vector<std::vector<Entry>> fetched;
      fetched.reserve(tiles.size());
      for (const Tile& tile : tiles) {
        fetched.push_back(
            fetch(tile, [&](const Spot& row) { return turns.counter(round * depth + row.start, row.later); }));
      }
      meanwhile();
      for (auto entries = fetched.begin(); const Tile& tile : tiles) store(tile, half * tile.size(), *entries++);
      builder().append({.op = Op::barrier});
    };
    const auto write_turn = [&](Value counter) {
      for (const std::size_t cell : members) replace(cell, loop.result, counter);
      jam_region(loop.regions[0], members);
    };
    const std::uint32_t unroll = std::min(schedule_.unroll, depth);
    const auto write_turns = [&](Term round, Term first) {
      for (std::uint32_t later = 0; later < unroll; ++later) {
        for (const Tile& tile : tiles)
          in_use_[tile.read] = {tile, round % 2 * tile.size() + (first + later) * tile.pitch};
        write_turn(turns.counter(round * depth + first, later));
      }
    };

    in_loop_ = true;
    const auto start = [&] { fill(rounds.like(0), rounds.like(0), [] {}); };
    if (!rounds.known()) builder().if_((rounds > 0).value, start);
    if (rounds.known() > 0) start();
    repeat(rounds, [&](Term round, Label) {
      // The last round fetches its own tile again, which is cheaper than a branch.
      fill(lesser(round + 1, rounds - 1), (round + 1) % 2, [&] {
        if (unroll == depth) return write_turns(round, round.like(0));
        repeat(round.like(depth) / unroll, [&](Term step, Label) { write_turns(round, step * unroll); });
      });
    });
    for (const Tile& tile : tiles) in_use_.erase(tile.read);
    repeat(turns.count() % depth, [&](Term turn, Label) { write_turn(turns.counter(rounds * depth + turn)); });
    in_loop_ = false;
  }

  /// This invocation's share of a tile. In a group with more invocations than runs, the rest fetch the same again.
  std::vector<Entry> fetch(const Tile& tile, const std::function<Value(const Spot& row)>& counter_at) {
    const std::uint32_t runs_per_line = (tile.downward ? tile.rows : tile.columns) / tile.run;
    const std::uint32_t lines = tile.downward ? tile.columns : tile.rows;
    std::vector<Entry> entries;
    for (std::uint32_t first = 0; first < runs_per_line * lines; first += schedule_.invocations()) {
      const Spot line{self_ / runs_per_line % lines, 1, first / runs_per_line};
      for (std::uint32_t later = 0; later < tile.run; ++later) {
        const Spot along{self_ % runs_per_line * tile.run, tile.run, first % runs_per_line * tile.run + later};
        Entry& entry = entries.emplace_back(tile.downward ? Entry{along, line} : Entry{line, along});
        Known known;
        if (tile.loop != nullptr) known[tile.loop->result.id] = counter_at(entry.row);
        entry.value = recompute(tile, entry, tile.read->result, known);
      }
    }
    return entries;
  }

  Value recompute(const Tile& tile, const Entry& entry, Value value, Known& known) {
    if (known.contains(value.id)) return known[value.id];
    if (is_at_hand(patterns(), tile.loop, value)) return mapped(0, value);
    const Instruction& maker = patterns().definition(value);
    if (maker.op == Op::cell) {
      if (maker.target == 2) return tiling_.coordinate(2, tiling_.spot(2, 0));
      return tiling_.coordinate(maker.target, maker.target == tile.axis ? entry.column : entry.row);
    }
    Instruction twin = maker;
    for (Value& operand : twin.operands) operand = recompute(tile, entry, operand, known);
    // An index may have been in range only because of a branch around it.
    const Instruction* parent = patterns().parent(maker);
    const bool always_runs =
        parent == nullptr || parent == tile.loop || (tile.loop != nullptr && patterns().encloses(*parent, *tile.loop));
    if (twin.op == Op::read && !always_runs) twin.immediate = 0;
    return known[value.id] = builder().append(std::move(twin));
  }

  void store(const Tile& tile, Term base, const std::vector<Entry>& entries) {
    const auto store_all = [&] {
      for (const auto& [row, column, value] : entries) {
        const Term start = base + row.start * tile.pitch + column.start;
        store_shared(tile.slot, start + (row.later * tile.pitch + column.later), value);
      }
    };
    const std::uint32_t runs = tile.rows * tile.columns / tile.run;
    if (runs >= schedule_.invocations()) return store_all();
    builder().if_((self_ < runs).value, store_all);
  }

  void use(const Tile& tile, Term base, const Members& members) {
    std::map<std::uint32_t, Value> loaded;
    for (const std::size_t cell : members) {
      const Spot row = tile.loop != nullptr ? Spot{base.like(0)} : tiling_.spot(1, cell);
      const Spot column = tiling_.spot(tile.axis, cell);
      const std::uint32_t later = row.later * tile.pitch + column.later;
      if (!loaded[later]) loaded[later] = load_shared(tile.slot, base + row.start * tile.pitch + column.start + later);
      replace(cell, tile.read->result, loaded[later]);
    }
  }

  const Tiling& tiling_;
  Schedule schedule_;
  std::uint64_t room_;
  Term self_;
  std::map<const Instruction*, std::pair<Tile, Term>> in_use_;  ///< For each read, where its values start now.
  std::set<std::uint32_t> inputs_;
  bool in_loop_ = false;
};

}  // namespace

std::vector<const Instruction*> stageable_reads(const AccessPatterns& patterns, const Instruction& loop) {
  if (loop.op != Op::for_ || !runs_straight(loop)) return {};
  for (const Instruction* around = &loop; around != nullptr; around = patterns.parent(*around)) {
    if ((patterns.flow(*around) & ~kAlongZ) != 0) return {};
  }
  std::vector<const Instruction*> reads;
  walk(loop.regions[0], [&](const Instruction& read) {
    if (read.op != Op::read || !patterns.varies_in(loop, read.result)) return;
    const Axes axes = patterns.axes(read.result) & ~kAlongZ;
    if ((axes == kAlongX || axes == kAlongY) && can_recompute(patterns, &loop, read.result)) reads.push_back(&read);
  });
  return reads;
}

std::vector<const Instruction*> transposed_reads(const Kernel& kernel, const AccessPatterns& patterns) {
  std::vector<const Instruction*> reads;
  walk(kernel.body, [&](const Instruction& read) {
    if (read.op != Op::read || (patterns.axes(read.result) & kAlongX) == 0) return;
    if (patterns.along_axis(read, 1).dense() && !patterns.along_axis(read, 0).dense() &&
        can_recompute(patterns, nullptr, read.result)) {
      reads.push_back(&read);
    }
  });
  return reads;
}

std::vector<std::uint32_t> stage(const Kernel& kernel, Builder& builder, const Tiling& tiling, const Schedule& schedule,
                                 std::uint64_t shared_bytes) {
  return Stager(kernel, builder, tiling, schedule, shared_bytes).run();
}

}  // namespace polykern::gpu
