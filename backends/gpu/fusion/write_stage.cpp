// A kernel may rely on its cell lying within its grid, so a cell beyond it computes with clamped coordinates. Only a
// read at a constant offset uses the true ones, with a check of its own, so that neighbouring cells still share it.
#include "backends/gpu/fusion/write_stage.hpp"

#include <algorithm>
#include <set>

#include "ir/fusion/compose.hpp"
#include "ir/transform/accurate_sums.hpp"
#include "ir/transform/coarsen.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

std::vector<Cell> true_cells(const PaddedTile& tile, std::size_t stage) {
  std::vector<Cell> cells;
  for (const Extent nth : cells_of(tile.block(stage))) {
    Cell& cell = cells.emplace_back();
    for (std::uint32_t axis = 0; axis < 3; ++axis)
      cell.at[axis] = tile.coordinate(axis, tile.place(stage, axis, nth[axis])).value;
  }
  return cells;
}

class StageWriter : public Coarsener {
 public:
  StageWriter(TileContext& context, std::size_t stage, const Kernel& kernel)
      : Coarsener(kernel, context.builder, true_cells(context.tile, stage)),
        context_(context),
        space_(context.space),
        tile_(context.tile),
        stage_(stage),
        placement_(space_.placement(stage)),
        cells_(cells_of(tile_.block(stage))),
        unpublished_(tile_.recomputes() ? Links{} : space_.links_of(stage, patterns())) {}

  void run() {
    const Program& program = space_.program();
    const std::vector<TensorId>& outputs = program.stages[stage_].outputs;
    std::vector<Registers> results;
    for (const Output& output : source().outputs)
      results.emplace_back(output.components(), std::vector<Value>(cells_.size()));
    for (const auto& [cell, output, component, value] : compute()) results[output][component][cell] = value;
    for (std::uint32_t output = 0; output < program.outputs.size(); ++output) {
      const auto own = std::ranges::find(outputs, program.outputs[output]);
      if (own != outputs.end()) store(output, results[static_cast<std::size_t>(own - outputs.begin())]);
    }
    for (auto values = results.begin(); const TensorId tensor : outputs) keep(tensor, std::move(*values++));
  }

 protected:
  void jam(const Instruction& instruction, const Members& members) override {
    if (is_row_loop(patterns(), placement_, instruction)) return write_row_loop(instruction, members);
    if (!instruction.regions.empty()) publish_for(instruction);
    if (!instruction.result || !instruction.regions.empty()) return Coarsener::jam(instruction, members);
    Members others;
    for (const std::size_t cell : members) {
      const Value value = result_of(instruction, cell);
      value ? replace(cell, instruction.result, value) : others.push_back(cell);
    }
    if (!others.empty()) Coarsener::jam(instruction, others);
  }

 private:
  Term truth() { return term(builder(), builder().boolean(true)); }
  [[nodiscard]] std::int64_t place(std::uint32_t axis, std::size_t cell) const {
    return tile_.place(stage_, axis, cells_[cell][axis]);
  }

  [[nodiscard]] AxisSize size(std::uint32_t axis) const {
    if (axis != placement_.row_axis) return context_.size(space_.size_of_stage(stage_, axis));
    const Bounds row = source().grid[axis];
    return {context_.builder.constant(Constant::of_integer(Type::i32, row.low)), row};
  }

  Term is_in_grid(std::uint32_t axis, std::size_t cell) {
    return context_.interior ? truth() : tile_.is_within(axis, place(axis, cell), size(axis));
  }

  /// None, for an instruction that is copied as it is.
  Value result_of(const Instruction& instruction, std::size_t cell) {
    if (instruction.op == Op::cell) return coordinate(instruction.axis(), cell);
    if (instruction.op == Op::read) {
      const TensorId tensor = space_.program().stages[stage_].inputs[instruction.input()];
      return space_.uses().producer[tensor] ? read_result(instruction, tensor, cell) : fetch(instruction, tensor, cell);
    }
    if (instruction.operands.size() == 2 && instruction.result.type == Type::i32) {
      return context_.splitter.apply(instruction.op, mapped(cell, instruction.operands[0]),
                                     mapped(cell, instruction.operands[1]));
    }
    return context_.parameter(stage_, instruction);
  }

  Value coordinate(std::uint32_t axis, std::size_t cell) {
    const std::int64_t at = place(axis, cell);
    return (context_.interior ? tile_.coordinate(axis, at) : tile_.clamped(axis, at, size(axis))).value;
  }

  /// An empty one for the slot of each.
  std::map<std::uint32_t, PairwiseSum> float_sums(const Instruction& loop, const Members& members) {
    std::map<std::uint32_t, PairwiseSum> sums;
    const LoopReductions found = reductions_of(source(), loop).value_or(LoopReductions{});
    for (const Reduction& reduction : found.reductions) {
      if (reduction.op != Op::add || reduction.identity.type != Type::f32) continue;
      for (const std::size_t cell : members) sums.try_emplace(slot_of(cell, reduction.slot));
    }
    return sums;
  }

  /// An iteration beyond the row's end runs too, and is then undone. A branch would keep its values from later stages.
  /// A float sum starts afresh after every two iterations, and those parts are added in pairs.
  void write_row_loop(const Instruction& loop, const Members& members) {
    const std::uint32_t axis = *placement_.row_axis;
    std::set<std::uint32_t> variables;
    walk(loop.regions[0], [&](const Instruction& store) {
      if (store.op != Op::store) return;
      for (const std::size_t cell : members) variables.insert(slot_of(cell, store.slot()));
    });
    std::map<std::uint32_t, PairwiseSum> sums = float_sums(loop, members);
    const auto end_parts = [&] {
      for (auto& [slot, sum] : sums) {
        sum.add(term(builder(), builder().load(slot)));
        builder().store(slot, builder().constant(identity_of(Op::add, Type::f32)));
      }
    };
    for (std::uint32_t nth = 0; nth < tile_.shape().block[axis]; ++nth) {
      if (tile_.place(axis, nth) >= source().grid[axis].high) break;
      if (nth > 0 && nth % 2 == 0) end_parts();
      for (const std::size_t cell : members) {
        cells_[cell][axis] = nth;
        replace(cell, loop.operands[0], coordinate(axis, cell));
      }
      std::map<std::uint32_t, Value> before;
      for (const std::uint32_t slot : variables) before[slot] = builder().load(slot);
      jam_region(loop.regions[0], members);
      const Value counts = is_in_grid(axis, members.front()).value;
      for (const auto& [slot, old] : before) builder().store(slot, builder().select(counts, builder().load(slot), old));
    }
    end_parts();
    for (const auto& [slot, sum] : sums) builder().store(slot, sum.total().value);
    for (Extent& cell : cells_) cell[axis] = 0;
  }

  Value fetch(const Instruction& read, TensorId tensor, std::size_t cell) {
    const Program& program = space_.program();
    Term offset = term(builder(), builder().i32(0));
    Term valid = truth();
    for (std::size_t nth = 0; nth < read.operands.size(); ++nth) {
      const AxisSize length = context_.size(program.tensors[tensor].shape[nth]);
      Term index = offset.with(mapped(cell, read.operands[nth]));
      if (const std::optional<Displacement> moved = displacement_of(patterns(), read.operands[nth])) {
        const std::int64_t at = place(moved->axis, cell) + moved->offset;
        index = tile_.coordinate(moved->axis, at);
        if (!context_.interior || !read.in_range(nth)) valid = valid & tile_.is_within(moved->axis, at, length);
      } else if (!read.in_range(nth)) {
        valid = valid & (index.to(Type::u32) < index.with(length.value).to(Type::u32));
      }
      offset = offset * offset.with(length.value) + index;
    }
    const auto input = static_cast<std::uint32_t>(std::ranges::find(program.inputs, tensor) - program.inputs.begin());
    return builder().fetch(input, offset.value, valid.value);
  }

  /// A component at a computed index is chosen from them all.
  Value read_result(const Instruction& read, TensorId tensor, std::size_t cell) {
    const std::vector<ScalarId>& shape = space_.program().tensors[tensor].shape;
    Term wanted = term(builder(), builder().i32(0));
    Term valid = truth();
    for (std::size_t nth = space_.axes_of(tensor).size(); nth < shape.size(); ++nth) {
      const Term length = wanted.with(context_.size(shape[nth]).value);
      const Term index = wanted.with(mapped(cell, read.operands[nth]));
      wanted = wanted * length + index;
      valid = valid & (index.to(Type::u32) < length.to(Type::u32));
    }
    Value value = builder().constant(read.result.type, 0);
    for (std::size_t component = 0; component < context_.held.at(tensor).size(); ++component) {
      const Term chosen = valid & equal(wanted, static_cast<double>(component));
      if (chosen.known() != 0)
        value = builder().select(chosen.value, read_component(read, tensor, component, cell), value);
    }
    return value;
  }

  Value read_component(const Instruction& read, TensorId tensor, std::size_t component, std::size_t cell) {
    const std::vector<Value>& values = context_.held.at(tensor)[component];
    const std::size_t producer = *space_.uses().producer[tensor];
    if (const std::optional<std::uint32_t> axis = space_.placement(producer).row_axis) {
      Extent row = cells_[cell];
      row[*axis] = 0;
      return values[place_among(tile_.block(producer), row)];
    }

    std::array<TileIndex, 3> at{{{.place = 0}, {.place = 0}, {.place = 0}}};
    Term valid = truth();
    for (std::size_t nth = 0; const std::uint32_t axis : space_.axes_of(tensor)) {
      at[axis] = index_in_tile(read, nth, axis, cell);
      // On an axis that is cut into tiles, the halo holds the zeros.
      if (space_.is_whole(axis) && !read.in_range(nth)) valid = valid & is_in_tile(axis, at[axis]);
      ++nth;
    }
    if (const std::optional<Extent> own = own_cell(producer, at))
      return values.at(place_among(tile_.block(producer), *own));
    publish();
    const Term loaded = valid.with(context_.exchange.load(tensor, component, at));
    return select(valid, loaded, 0).value;
  }

  TileIndex index_in_tile(const Instruction& read, std::size_t nth, std::uint32_t axis, std::size_t cell) {
    const std::optional<Displacement> moved = displacement_of(patterns(), read.operands[nth]);
    if (moved && moved->axis == axis) return {.place = place(axis, cell) + moved->offset};
    const Value index = mapped(cell, read.operands[nth]);
    return {context_.splitter.distance(tile_.coordinate(axis, 0).value, index), index,
            space_.is_whole(axis) && read.in_range(nth)};
  }

  Term is_in_tile(std::uint32_t axis, const TileIndex& index) {
    const std::uint32_t cells = tile_.shape().tile()[axis];
    if (!index.place) return term(builder(), index.coordinate).to(Type::u32) < cells;
    return tile_.is_within(axis, *index.place, {builder().constant(Type::i32, cells), Bounds::exactly(cells)});
  }

  [[nodiscard]] std::optional<Extent> own_cell(std::size_t producer, const std::array<TileIndex, 3>& at) const {
    Extent cell{};
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      const std::optional<std::uint32_t> nth =
          at[axis].place ? tile_.own_cell(producer, axis, *at[axis].place) : std::nullopt;
      if (!nth) return std::nullopt;
      cell[axis] = *nth;
    }
    return cell;
  }

  /// It waits for the first read that misses the registers, since there may be none.
  void publish() {
    if (!unpublished_.empty()) context_.exchange.publish(std::exchange(unpublished_, {}), context_.held);
  }

  /// Within a branch or a loop it would be too late for a barrier.
  void publish_for(const Instruction& control) {
    for (const Region& region : control.regions) {
      for (const Instruction* read : reads_in(region)) {
        if (!space_.link_of(stage_, patterns(), *read).is_own()) return publish();
      }
    }
  }

  /// Neighbours that are wanted together stay in one region, where their stores can be joined.
  void store(std::uint32_t output, const Registers& values) {
    std::map<std::uint32_t, Members> by_condition;
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) by_condition[is_wanted(cell).value.id].push_back(cell);
    for (const auto& entry : by_condition) {
      const auto put_all = [&] {
        for (const std::size_t cell : entry.second) {
          const Term first = offset_of(cell) * static_cast<double>(values.size());
          for (std::size_t component = 0; component < values.size(); ++component)
            builder().put(output, (first + static_cast<double>(component)).value, values[component][cell]);
        }
      };
      const Term wanted = is_wanted(entry.second.front());
      if (wanted.known() == 0) continue;
      wanted.known() == 1 ? put_all() : builder().if_(wanted.value, put_all);
    }
  }

  Term is_wanted(std::size_t cell) {
    Term wanted = truth();
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      wanted = wanted &
               (axis == placement_.row_axis ? equal(tile_.thread(axis), 0) : tile_.is_inner(axis, place(axis, cell)));
      if (axis != placement_.row_axis) wanted = wanted & is_in_grid(axis, cell);
    }
    return wanted;
  }

  Term offset_of(std::size_t cell) {
    Term offset = term(builder(), builder().i32(0));
    for (std::uint32_t axis = 3; axis-- > 0;) {
      if (axis == placement_.row_axis) continue;
      offset = offset * offset.with(size(axis).value) + tile_.coordinate(axis, place(axis, cell));
    }
    return offset;
  }

  /// Whether a cell within the grid of some stage may read a cell beyond this one's.
  [[nodiscard]] bool is_read_beyond(std::uint32_t axis) const {
    if (axis == space_.spanned()) return !placement_.row_axis;
    for (std::size_t later = stage_ + 1; later < space_.all().end; ++later) {
      if (space_.size_of_stage(later, axis) != space_.size_of_stage(stage_, axis)) return true;
    }
    return space_.halo(space_.all())[axis] != Bounds{};
  }

  void keep(TensorId tensor, Registers values) {
    const std::array<bool, 3> matters{is_read_beyond(0), is_read_beyond(1), is_read_beyond(2)};
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      Term exists = truth();
      for (std::uint32_t axis = 0; axis < 3; ++axis) exists = matters[axis] ? exists & is_in_grid(axis, cell) : exists;
      for (std::vector<Value>& component : values) {
        const Term value = as_stored(exists.with(component[cell]), space_.program().tensors[tensor].element);
        component[cell] = select(exists, value, 0).value;
      }
    }
    context_.held[tensor] = std::move(values);
  }

  TileContext& context_;
  const Space& space_;
  const PaddedTile& tile_;
  std::size_t stage_;
  Placement placement_;
  std::vector<Extent> cells_;  ///< Within a row loop, they move along the row.
  Links unpublished_;
};

}  // namespace

AxisSize TileContext::size(ScalarId id) const {
  const Bounds bounds = space.program().size(id);
  return {bounds.fixed() ? builder.constant(Constant::of_integer(Type::i32, bounds.low)) : builder.scalar(id), bounds};
}

Value TileContext::parameter(std::size_t stage, const Instruction& instruction) const {
  const Program& program = space.program();
  const Stage& given = program.stages[stage];
  switch (instruction.op) {
    case Op::grid: return size(space.size_of_stage(stage, instruction.axis())).value;
    case Op::length: return size(program.tensors[given.inputs[instruction.input()]].shape[instruction.axis()]).value;
    case Op::scalar: return builder.scalar(given.scalars[instruction.scalar()]);
    default: return {};
  }
}

void write_stage(TileContext& context, std::size_t stage, const Kernel& kernel) {
  StageWriter(context, stage, kernel).run();
}

}  // namespace polykern::gpu
