#include "ir/transform/flatten_accesses.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "ir/rewriter.hpp"
#include "ir/transform/recombine.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

Type offset_type(std::span<const Bounds> shape, std::uint32_t components) {
  double count = components;
  for (const Bounds axis : shape) count *= static_cast<double>(axis.high);
  return count <= INT32_MAX ? Type::i32 : Type::i64;
}

Value scale_and_add(Builder& builder, Value offset, Value size, Value index) {
  const Value scaled = builder.apply(Op::mul, {offset, builder.convert(offset.type, size)});
  return builder.apply(Op::add, {scaled, builder.convert(offset.type, index)});
}

/// One unsigned comparison serves both ends.
Value is_below(Builder& builder, Value index, Value size) {
  return builder.apply(Op::lt, {builder.convert(Type::u32, index), builder.convert(Type::u32, size)});
}

class Flattener : public Rewriter {
 public:
  Flattener(const Kernel& kernel, bool emits_too) : Rewriter(kernel), emits_too_(emits_too) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::read) {
      flatten_read(instruction);
    } else if (instruction.op == Op::atomic) {
      flatten_atomic(instruction);
    } else if (instruction.op == Op::emit && emits_too_) {
      flatten_emit(instruction);
    } else if (instruction.index_count() > 0 && !instruction.in_range(0)) {
      guard_slot_access(instruction);
    } else {
      copy(instruction);
    }
  }

 private:
  void flatten_atomic(const Instruction& atomic) {
    const std::vector<Bounds>& shape = source().inputs[atomic.input()].shape;
    const std::vector<Value> operands = mapped_operands(atomic);
    const Place place =
        place_in(builder(), atomic.input(), std::span(operands).first(shape.size()), offset_type(shape, 1));
    const Value old =
        atomic_at(builder(), atomic.atomic(), atomic.input(), place, std::span(operands).subspan(shape.size()));
    if (old) replace(atomic.result, old);
  }

  void flatten_read(const Instruction& read) {
    const auto [offset, valid] = place_in(builder(), read.input(), mapped_operands(read),
                                          offset_type(source().inputs[read.input()].shape, 1), &read);
    replace(read.result, builder().fetch(read.input(), offset, valid));
  }

  void flatten_emit(const Instruction& emit) {
    const std::array cell{builder().cell(0), builder().cell(1), builder().cell(2)};
    const Value offset = output_offset(builder(), emit.output(), cell, emit.component());
    builder().put(emit.output(), offset, mapped(emit.operands[0]));
  }

  void guard_slot_access(const Instruction& access) {
    Instruction guarded = remapped(access);
    guarded.set_in_range(0);
    const Value valid =
        is_below(builder(), guarded.operands[0], builder().constant(Type::i32, source().slots[access.slot()].length));
    if (access.op == Op::store) {
      if (builder().constant_of(valid) == Constant{Type::boolean, 0}) return;
      builder().if_(valid, [&] { builder().append(guarded); });
      return;
    }
    guarded.operands[0] = builder().select(valid, guarded.operands[0], builder().i32(0));
    const Value loaded = builder().append(guarded);
    replace(access.result, builder().select(valid, loaded, builder().constant(loaded.type, 0)));
  }

  bool emits_too_;
};

}  // namespace

Place place_in(Builder& builder, std::uint32_t input, std::span<const Value> indices, Type type,
               const Instruction* read) {
  Place place{builder.constant(type, 0), builder.boolean(true)};
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const Value size = builder.length(input, axis);
    place.offset = scale_and_add(builder, place.offset, size, indices[axis]);
    if (read != nullptr && read->in_range(axis)) continue;
    place.valid = builder.apply(Op::bit_and, {place.valid, is_below(builder, indices[axis], size)});
  }
  return place;
}

Value atomic_at(Builder& builder, Atomic what, std::uint32_t input, Place place, std::span<const Value> arguments) {
  std::vector<Value> operands{place.offset, place.valid};
  std::ranges::copy(arguments, std::back_inserter(operands));
  return builder.atomic_at(what, input, std::move(operands));
}

Value output_offset(Builder& builder, std::uint32_t output, const std::array<Value, 3>& cell, std::uint32_t component) {
  const std::uint32_t components = builder.outline().outputs[output].components();
  Value offset = builder.constant(offset_type(builder.outline().grid, components), 0);
  for (const std::uint32_t axis : axes_of(builder.outline().outputs[output]))
    offset = scale_and_add(builder, offset, builder.grid(axis), cell[axis]);
  const Value size = builder.constant(Type::i32, components);
  return scale_and_add(builder, offset, size, builder.constant(Type::i32, component));
}

Kernel flatten_accesses(const Kernel& kernel) { return remove_dead(recombine_sums(Flattener(kernel, true).run())); }

Kernel flatten_reads(const Kernel& kernel) { return remove_dead(recombine_sums(Flattener(kernel, false).run())); }

}  // namespace polykern::ir
