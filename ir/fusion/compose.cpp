#include "ir/fusion/compose.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/analysis/footprints.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::ir {
namespace {

using CellAt = std::array<Value, 3>;
/// The components of each of a stage's outputs, for one cell.
using CellResults = std::vector<std::vector<Value>>;

/// The place of an id in a list, or the list's length.
std::uint32_t place_among(const std::vector<std::uint32_t>& ids, std::uint32_t id) {
  return static_cast<std::uint32_t>(std::ranges::find(ids, id) - ids.begin());
}

class Composer {
 public:
  explicit Composer(const Program& program)
      : program_(program),
        uses_(program),
        root_(program.stages[*uses_.producer[program.outputs.back()]]),
        composed_{.grid = root_.grid, .inputs = program.inputs, .outputs = program.outputs},
        builder_(outline()) {}

  Stage run() && {
    const CellAt own{builder_.cell(0), builder_.cell(1), builder_.cell(2)};
    for (const std::size_t place : computed_once()) cell_of(place, own);
    for (std::uint32_t output = 0; output < program_.outputs.size(); ++output) {
      const std::vector<Value> components = components_of(program_.outputs[output], own);
      for (std::uint32_t component = 0; component < components.size(); ++component)
        builder_.emit(output, component, components[component]);
    }
    composed_.kernel = std::make_shared<const Kernel>(simplify(std::move(builder_).finish()));
    return std::move(composed_);
  }

 private:
  /// Writes one stage's body for one cell.
  class CellWriter : public Rewriter {
   public:
    CellWriter(Composer& composer, const Stage& stage, const CellAt& cell)
        : Rewriter(*stage.kernel, composer.builder_), composer_(composer), stage_(stage), cell_(cell) {
      for (const Slot& slot : source().slots) slots_.push_back(builder().add_slot(slot));
      for (const Output& output : source().outputs) results_.emplace_back(output.components());
    }

    CellResults write() && {
      Rewriter::rewrite_region(source().body);
      return std::move(results_);
    }

   protected:
    /// What is computed in a region cannot be seen after it.
    void rewrite_region(const Region& region) override {
      const std::size_t visible = composer_.computed_order_.size();
      Rewriter::rewrite_region(region);
      for (; composer_.computed_order_.size() > visible; composer_.computed_order_.pop_back())
        composer_.computed_.erase(composer_.computed_order_.back());
    }

    void rewrite(const Instruction& instruction) override {
      const Value result = instruction.result;
      switch (instruction.op) {
        case Op::cell: return replace(result, cell_.at(instruction.axis()));
        case Op::grid: return replace(result, composer_.scalar(stage_.grid.at(instruction.axis())));
        case Op::scalar: return replace(result, composer_.scalar(stage_.scalars[instruction.scalar()]));
        case Op::length: {
          const Tensor& tensor = composer_.program_.tensors[stage_.inputs[instruction.input()]];
          return replace(result, composer_.scalar(tensor.shape[instruction.axis()]));
        }
        case Op::read:
          return replace(result, composer_.read(stage_.inputs[instruction.input()], remapped(instruction)));
        case Op::emit:
          results_[instruction.output()][instruction.component()] = mapped(instruction.operands[0]);
          return;
        default: break;
      }
      if (!instruction.names(Names::slot)) return copy(instruction);
      Instruction access = instruction;
      access.set_slot(slots_[instruction.slot()]);
      copy(access);
    }

   private:
    Composer& composer_;
    const Stage& stage_;
    CellAt cell_;
    std::vector<std::uint32_t> slots_;
    CellResults results_;
  };

  using ComputedCell = std::array<std::size_t, 4>;  ///< A stage's place, and the ids of the cell's coordinates.

  [[nodiscard]] Kernel outline() const {
    const Kernel& last = *root_.kernel;
    Kernel outline{.grid = last.grid, .float_storage = last.float_storage, .dense_textures = last.dense_textures};
    outline.relaxed = std::ranges::all_of(program_.stages, [](const Stage& stage) { return stage.kernel->relaxed; });
    for (const TensorId input : program_.inputs) outline.inputs.push_back(program_.as_input(input));
    for (const TensorId output : program_.outputs) {
      const Stage& stage = program_.stages[*uses_.producer[output]];
      outline.outputs.push_back(stage.kernel->outputs[place_among(stage.outputs, output)]);
    }
    return outline;
  }

  /// In order. Writing them first keeps them out of the branches and loops that read them.
  [[nodiscard]] std::vector<std::size_t> computed_once() const {
    std::vector<std::size_t> places;
    std::vector<bool> read_elsewhere(program_.tensors.size());
    std::map<const Kernel*, std::vector<Footprint>> found;
    for (std::size_t place = program_.stages.size(); place-- > 0;) {
      const Stage& stage = program_.stages[place];
      const bool once = stage.grid == root_.grid &&
                        std::ranges::none_of(stage.outputs, [&](TensorId id) { return read_elsewhere[id]; });
      if (once) places.insert(places.begin(), place);
      const auto [entry, fresh] = found.try_emplace(stage.kernel.get());
      if (fresh) entry->second = footprints(*stage.kernel);
      for (std::size_t input = 0; input < stage.inputs.size(); ++input) {
        const std::optional<std::size_t> producer = uses_.producer[stage.inputs[input]];
        if (producer && !(once && entry->second[input].is_own_cell(grid_rank(program_, program_.stages[*producer]))))
          read_elsewhere[stage.inputs[input]] = true;
      }
    }
    return places;
  }

  const CellResults& cell_of(std::size_t place, const CellAt& cell) {
    const ComputedCell key{place, cell[0].id, cell[1].id, cell[2].id};
    if (!computed_.contains(key)) {
      CellResults results = CellWriter(*this, program_.stages[place], cell).write();
      computed_.emplace(key, std::move(results));
      computed_order_.push_back(key);
    }
    return computed_.at(key);
  }

  std::vector<Value> components_of(TensorId tensor, const CellAt& cell) {
    const std::size_t place = *uses_.producer[tensor];
    return cell_of(place, cell)[place_among(program_.stages[place].outputs, tensor)];
  }

  /// A size that varies is taken from the grid or an input if it can be, since the schedulers know those best.
  Value scalar(ScalarId id) {
    const Scalar& declared = program_.scalars[id];
    if (is_integer(declared.type) && declared.bounds.fixed())
      return builder_.constant(Constant::of_integer(declared.type, declared.bounds.low));
    if (const auto* axis = std::ranges::find(root_.grid, id); axis != root_.grid.end())
      return builder_.grid(static_cast<std::uint32_t>(axis - root_.grid.begin()));
    for (const TensorId given : program_.inputs) {
      const std::vector<ScalarId>& shape = program_.tensors[given].shape;
      if (const auto axis = std::ranges::find(shape, id); axis != shape.end())
        return builder_.length(place_among(program_.inputs, given), static_cast<std::size_t>(axis - shape.begin()));
    }
    const std::uint32_t place = place_among(composed_.scalars, id);
    if (place == composed_.scalars.size()) {
      composed_.scalars.push_back(id);
      builder_.outline().scalars.push_back(declared);
    }
    return builder_.scalar(place);
  }

  /// `access` has its new operands.
  Value read(TensorId tensor, Instruction access) {
    const std::vector<ScalarId>& shape = program_.tensors[tensor].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Instruction& index = builder_.definition(access.operands[axis]);
      if (index.op == Op::cell && root_.grid.at(index.axis()) == shape[axis]) access.set_in_range(axis);
    }
    if (uses_.producer[tensor]) return compute(tensor, access);
    access.set_input(place_among(program_.inputs, tensor));
    return builder_.append(std::move(access));
  }

  /// An index out of range is clamped, since the producer's own reads may rest on its being a real cell.
  Value compute(TensorId tensor, const Instruction& access) {
    const auto& [element, shape] = program_.tensors[tensor];
    const std::size_t rank = grid_rank(program_, program_.stages[*uses_.producer[tensor]]);
    const Term zero = term(builder_, builder_.i32(0));
    CellAt cell{zero.value, zero.value, zero.value};
    Term component = zero;
    Term inside = zero.with(builder_.boolean(true));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      Term index = zero.with(access.operands[axis]);
      if (!access.in_range(axis)) {
        const Term size = zero.with(scalar(shape[axis]));
        inside = inside & (index >= 0) & (index < size);
        index = lesser(greater(index, 0), size - 1);
      }
      if (axis < rank) cell.at(rank - 1 - axis) = index.value;
      if (axis >= rank) component = (component * zero.with(scalar(shape[axis]))) + index;
    }
    const std::vector<Value> components = components_of(tensor, cell);
    Term value = zero.with(components.front());
    for (std::size_t index = 1; index < components.size(); ++index)
      value = select(equal(component, static_cast<double>(index)), zero.with(components[index]), value);
    return select(inside, as_stored(value, element), 0).value;
  }

  const Program& program_;
  Uses uses_;
  const Stage& root_;
  Stage composed_;
  Builder builder_;
  std::map<ComputedCell, CellResults> computed_;
  std::vector<ComputedCell> computed_order_;
};

}  // namespace

Term as_stored(Term value, Element element) {
  if (size_of(element) >= 4) return value;
  if (is_unsigned(element)) return value & static_cast<double>(bounds_of(element).high);
  const double spare_bits = 32 - (8 * static_cast<double>(size_of(element)));
  return (value << spare_bits) >> spare_bits;
}

Stage compose(const Program& program) { return Composer(program).run(); }

}  // namespace polykern::ir
