#include "ir/transform/fuse.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "ir/features.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

/// Instructions that a cell may repeat to save a trip through memory.
constexpr std::size_t kMaxRepeated = 100;
/// A long chain is cut here, which keeps compiling quick and costs one trip among much arithmetic.
constexpr std::size_t kMaxFused = 600;
constexpr std::uint32_t kMaxFusedComponents = 16;

struct Reads {
  std::size_t count = 0;
  bool in_loop = false;
  bool in_branch = false;
  bool own_cell = true;
};

Reads reads_of(const Kernel& consumer, std::uint32_t input, std::size_t rank) {
  const std::vector<const Instruction*> defs = definitions(consumer);
  Reads reads;
  const std::function<void(const Region&, bool, bool)> visit = [&](const Region& region, bool looped, bool nested) {
    for (const Instruction& instruction : region) {
      for (const Region& inner : instruction.regions) visit(inner, looped || instruction.is(Trait::loop), true);
      if (instruction.op != Op::read || instruction.input() != input) continue;
      reads = {reads.count + 1, reads.in_loop || looped, reads.in_branch || nested, reads.own_cell};
      for (std::size_t axis = 0; axis < rank; ++axis) {
        const Instruction& index = *defs[instruction.operands[rank - 1 - axis].id];
        const bool own =
            index.op == Op::cell ? index.axis() == axis : index.op == Op::constant && consumer.grid.at(axis).high == 1;
        reads.own_cell = reads.own_cell && own;
      }
    }
  };
  visit(consumer.body, false, false);
  return reads;
}

class Fuser : public Rewriter {
 public:
  Fuser(const Kernel& consumer, std::uint32_t input, const Region& producer, Output produced)
      : Rewriter(consumer), input_(input), producer_(producer), produced_(std::move(produced)) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (cell_ && instruction.op == Op::cell) {
      replace(instruction.result, cell_->at(instruction.axis()));
    } else if (cell_ && instruction.op == Op::emit) {
      components_[instruction.component()] = mapped(instruction.operands[0]);
    } else if (instruction.op == Op::read && instruction.input() == input_) {
      replace(instruction.result, produce(instruction));
    } else {
      copy(instruction);
    }
  }

 private:
  /// An index out of range is clamped, since the producer's own reads may rest on its being a real cell.
  Value produce(const Instruction& read) {
    Builder& out = builder();
    std::vector<Value> indices = mapped_operands(read);
    Value inside = out.boolean(true);
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      if (read.in_range(axis)) continue;
      const Value last = out.i32(static_cast<std::int32_t>(source().inputs[input_].shape[axis].low - 1));
      const Value clamped = out.apply(Op::min, {out.apply(Op::max, {indices[axis], out.i32(0)}), last});
      inside = out.apply(Op::bit_and, {inside, out.apply(Op::eq, {std::exchange(indices[axis], clamped), clamped})});
    }
    const std::size_t rank = indices.size() - produced_.cell_shape.size();
    cell_ = {out.i32(0), out.i32(0), out.i32(0)};
    for (std::size_t axis = 0; axis < rank; ++axis) cell_->at(axis) = indices[rank - 1 - axis];
    components_.resize(produced_.components());
    rewrite_region(producer_);
    cell_.reset();

    Value wanted = out.i32(0);
    for (std::size_t axis = rank; const std::uint32_t size : produced_.cell_shape) {
      wanted = out.apply(Op::add, {out.apply(Op::mul, {wanted, out.constant(Type::i32, size)}), indices[axis++]});
    }
    Value value = components_.front();
    for (std::int32_t index = 0; const Value component : components_) {
      value = out.select(out.apply(Op::eq, {wanted, out.i32(index++)}), component, value);
    }
    return out.select(inside, value, out.constant(value.type, 0));
  }

  std::uint32_t input_;
  const Region& producer_;
  Output produced_;
  std::optional<std::array<Value, 3>> cell_;  ///< The producer's, while its body is being copied.
  std::vector<Value> components_;
};

/// Renumbers a body so that all that it names comes after the kernel's own.
void place_after(const Kernel& kernel, Region& body) {
  const auto count = [](const auto& entries) { return static_cast<std::uint32_t>(entries.size()); };
  walk(body, [&](Instruction& instruction) {
    if (instruction.result) instruction.result.id += kernel.value_count;
    for (Value& operand : instruction.operands) operand.id += kernel.value_count;
    if (instruction.names(Names::label)) instruction.set_label(instruction.label() + kernel.label_count);
    if (instruction.names(Names::input)) instruction.set_input(instruction.input() + count(kernel.inputs));
    if (instruction.names(Names::scalar)) instruction.set_scalar(instruction.scalar() + count(kernel.scalars));
    if (instruction.names(Names::slot)) instruction.set_slot(instruction.slot() + count(kernel.slots));
  });
}

}  // namespace

bool fusing_pays(const Kernel& consumer, std::uint32_t input, const Kernel& producer) {
  const Output& produced = producer.outputs.front();
  const Features features = features_of(producer);
  const std::size_t size = instruction_count(producer.body);
  // A narrow element would have wrapped on its way to memory, and a cell that nobody reads might have failed.
  if (size_of(produced.element) < sizeof(float) || produced.components() > kMaxFusedComponents || features.may_fail ||
      size + instruction_count(consumer.body) > kMaxFused) {
    return false;
  }
  const Reads reads = reads_of(consumer, input, consumer.inputs[input].shape.size() - produced.cell_shape.size());
  if (reads.in_loop) return false;

  bool straight = features.local_bytes == 0;
  bool element_wise = true;
  const std::vector<const Instruction*> defs = definitions(producer);
  walk(producer.body, [&](const Instruction& instruction) {
    straight = straight && !instruction.is(Trait::loop);
    const auto is_plain = [&](Value index) {
      return defs[index.id]->op == Op::cell || defs[index.id]->op == Op::constant;
    };
    if (instruction.op == Op::read) element_wise = element_wise && std::ranges::all_of(instruction.operands, is_plain);
  });
  if (reads.own_cell && consumer.grid == producer.grid) {
    // The builder shares what copies of code without branches have in common.
    if ((reads.count == 1 && !reads.in_branch) || (straight && producer.slots.empty() && !reads.in_branch)) return true;
    element_wise = true;
  }
  return straight && element_wise && reads.count * size <= kMaxRepeated;
}

Kernel fuse(const Kernel& consumer, std::uint32_t input, const Kernel& producer) {
  Region body = producer.body;
  place_after(consumer, body);
  Kernel both = consumer;
  both.inputs.insert(both.inputs.end(), producer.inputs.begin(), producer.inputs.end());
  both.scalars.insert(both.scalars.end(), producer.scalars.begin(), producer.scalars.end());
  both.slots.insert(both.slots.end(), producer.slots.begin(), producer.slots.end());
  both.value_count += producer.value_count;
  both.label_count += producer.label_count;
  both.relaxed = consumer.relaxed && producer.relaxed;
  return Fuser(both, input, body, producer.outputs.front()).run();
}

}  // namespace polykern::ir
