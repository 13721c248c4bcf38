#include "ir/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "ir/atomics.hpp"

namespace polykern::ir {
namespace {

bool fits(Constant constant) {
  return size_of(constant.type) == 8 || constant.bits <= (constant.type == Type::boolean ? 1U : UINT32_MAX);
}

bool is_offset(Value value) { return value.type == Type::i32 || value.type == Type::i64; }

bool ordered_within(Bounds bounds, Bounds limits) { return bounds.low <= bounds.high && limits.contains(bounds); }

class Verifier {
 public:
  Verifier(const Kernel& kernel, Form form)
      : kernel_(kernel), form_(form), values_(kernel.value_count), label_used_(kernel.label_count) {}

  void run() {
    check_interface();
    check_region(kernel_.body);
    current_ = nullptr;
    for (const std::uint32_t input : changed_) require(!read_.contains(input), "an input is both read and changed");
    std::size_t components = 0;
    for (const Output& output : kernel_.outputs) components += output.components();
    require(emitted_.size() == components || flattened_ || !falls_through(kernel_.body), "an output is not emitted");
  }

 private:
  struct Defined {
    Type type = Type::none;
    bool visible = false;
    std::uint64_t width = 0;  ///< Of a wide read.
  };

  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    if (current_ == nullptr) throw InvalidKernel(fmt::format("invalid IR: {}", rule));
    throw InvalidKernel(
        fmt::format("invalid IR: {}, in `{}` from line {}", rule, info(current_->op).name, current_->position.line));
  }

  void check_type(Type type) const {
    require(type != Type::none && (type != Type::number || form_ == Form::draft), "a value has no usable type");
  }

  void check_interface() const {
    for (const Bounds axis : kernel_.grid) require(ordered_within(axis, {1, kMaxAxis}), "the grid is out of range");
    for (const Input& input : kernel_.inputs) {
      require(input.shape.size() <= kMaxInputRank, "an input has too many axes");
      for (const Bounds axis : input.shape) require(ordered_within(axis, {0, kMaxAxis}), "a size is out of range");
    }
    for (const Scalar& scalar : kernel_.scalars) {
      check_type(scalar.type);
      require(!is_integer(scalar.type) || ordered_within(scalar.bounds, bounds_of(scalar.type)),
              "a scalar's bounds do not fit its type");
      require(scalar.type != Type::u64 || scalar.bounds.low >= 0 || scalar.bounds == bounds_of(Type::u64),
              "a scalar's bounds do not fit its type");
    }
    require(kernel_.scheduled() == (form_ == Form::scheduled), "only a scheduled kernel has groups, and it must");
    require(std::ranges::min(kernel_.group.tile) > 0, "a tile is empty");
    for (const Output& output : kernel_.outputs) {
      std::uint64_t components = 1;
      for (const std::uint32_t size : output.cell_shape) {
        components *= size;
        require(components > 0 && components <= kMaxComponents, "an output has no components, or too many");
      }
    }
    for (const Slot& slot : kernel_.slots) {
      check_type(slot.type);
      require(slot.length <= kMaxAxis, "a slot is too long");
      require(!slot.shared || (kernel_.scheduled() && slot.length > 0 && slot.table.empty()),
              "a slot cannot be shared");
      require(slot.table.empty() || slot.table.size() == slot.length, "a table is not as long as its slot");
      for (const std::uint64_t bits : slot.table)
        require(fits({slot.type, bits}), "a table entry does not fit its type");
    }
  }

  void check_region(const Region& region) {
    for (const Instruction& instruction : region) {
      check_instruction(instruction);
      const bool jumps = instruction.op == Op::break_ || instruction.op == Op::continue_;
      require(!jumps || &instruction == &region.back(), "instructions follow a jump");
    }
    for (const Instruction& instruction : region) {
      if (instruction.result) values_[instruction.result.id].visible = false;
    }
  }

  void check_instruction(const Instruction& instruction) {
    current_ = &instruction;
    const OpInfo& op = info(instruction.op);
    require(op.operands < 0 || std::cmp_equal(instruction.operands.size(), op.operands), "wrong number of operands");
    for (const Value operand : instruction.operands) {
      require(operand.id < values_.size() && values_[operand.id].visible, "an operand is not defined here");
      require(values_[operand.id].type == operand.type, "an operand's type is not its definition's");
      require((values_[operand.id].width > 0) == (instruction.op == Op::part), "only `part` takes a wide read");
    }
    const bool labelled = instruction.op == Op::for_ || instruction.op == Op::loop || instruction.op == Op::block;
    require(instruction.regions.size() == (instruction.op == Op::if_ ? 2U : static_cast<unsigned>(labelled)),
            "wrong number of regions");
    require(instruction.result.type == result_type(instruction), "the result has the wrong type");

    if (instruction.result) {
      check_type(instruction.result.type);
      const std::uint32_t id = instruction.result.id;
      require(id < values_.size() && values_[id].type == Type::none, "a value is defined twice, or is not counted");
      const bool wide = instruction.op == Op::fetch_wide || instruction.op == Op::load_wide;
      values_[id] = {instruction.result.type, true, wide ? instruction.immediate : 0};
    }
    if (labelled) {
      require(instruction.target < label_used_.size() && !label_used_[instruction.target],
              "a label is defined twice, or is not counted");
      label_used_[instruction.target] = true;
    }
    around_.push_back(&instruction);
    for (const Region& region : instruction.regions) check_region(region);
    around_.pop_back();
    if (instruction.op == Op::for_) values_[instruction.result.id].visible = false;
  }

  /// Checks the operands and the target on the way.
  Type result_type(const Instruction& instruction) {
    const OpInfo& op = info(instruction.op);
    if (op.effect == Effect::control) return control_type(instruction);
    if (is_atomic(instruction.op)) return atomic_type(instruction);
    if (instruction.op == Op::read || instruction.op == Op::fetch || instruction.op == Op::fetch_wide) {
      read_.insert(instruction.target);
    }
    if (instruction.op >= Op::group) return scheduled_type(instruction);
    require(!kernel_.scheduled() || (instruction.op != Op::cell && instruction.op != Op::emit),
            "a scheduled kernel has no cell of its own");
    if (op.typing == Typing::special)
      return instruction.operands.empty() ? leaf_type(instruction) : access_type(instruction);

    std::span operands = instruction.operands;
    if (op.typing == Typing::select) {
      require(operands[0].type == Type::boolean, "the condition is not a boolean");
      operands = operands.subspan(1);
    }
    const Type type = operands[0].type;
    require(op.accepts(type), "the operation does not take this type");
    for (const Value operand : operands) require(operand.type == type, "the operands differ in type");
    if (op.typing == Typing::cast) return cast_type(instruction.op, type, instruction.result.type);
    return op.typing == Typing::compare ? Type::boolean : type;
  }

  [[nodiscard]] Type cast_type(Op op, Type from, Type to) const {
    if (op == Op::wrap) return Type::i32;
    const auto same_size = [](Type real, Type integer) {
      return is_integer(integer) && real == (is_integer64(integer) ? Type::f64 : Type::f32);
    };
    require(op == Op::convert ? info(op).accepts(to) : same_size(from, to) || same_size(to, from), "no such cast");
    return to;
  }

  Type leaf_type(const Instruction& instruction) {
    const std::uint32_t target = instruction.target;
    switch (instruction.op) {
      case Op::constant:
        require(instruction.result && fits(instruction.constant()), "a constant does not fit its type");
        return instruction.result.type;
      case Op::cell:
      case Op::grid: require(target < 3, "no such axis"); return Type::i32;
      case Op::length: require(instruction.immediate < input(target).shape.size(), "no such axis"); return Type::i32;
      case Op::scalar: require(target < kernel_.scalars.size(), "no such scalar"); return kernel_.scalars[target].type;
      case Op::fail: require(target >= 1 && target <= kFailures.size(), "no such failure"); return Type::none;
      default: return access_type(instruction);
    }
  }

  Type access_type(const Instruction& instruction) {
    const std::span operands = instruction.operands;
    const std::uint32_t target = instruction.target;
    switch (instruction.op) {
      case Op::load: check_indices(operands, slot(target).length > 0 ? 1 : 0); return slot(target).type;
      case Op::store:
        require(!operands.empty() && operands.back().type == slot(target).type, "the value does not fit the slot");
        require(slot(target).table.empty(), "a table is stored to");
        check_indices(operands.first(operands.size() - 1), slot(target).length > 0 ? 1 : 0);
        return Type::none;
      case Op::native:
        require(!operands.empty() && !kernel_.native_source.empty(), "a native call lacks operands or a source");
        for (const Value operand : operands) require(operand.type == Type::f32, "wrong operand types");
        return Type::f32;
      case Op::read: check_indices(operands, input(target).shape.size()); return value_type(input(target).element);
      case Op::fetch:
        require(is_offset(operands[0]) && operands[1].type == Type::boolean, "wrong operand types");
        return value_type(input(target).element);
      case Op::emit:
        require(instruction.immediate < output(target).components(), "no such component");
        require(around_.empty(), "an output is emitted in a nested region");
        require(emitted_.emplace(target, instruction.immediate).second, "a component is emitted twice");
        break;
      default: require(is_offset(operands[0]), "the offset is not i32 or i64"); flattened_ = true;
    }
    require(operands.back().type == value_type(output(target).element) || operands.back().type == Type::number,
            "the value does not fit the output");
    return Type::none;
  }

  Type atomic_type(const Instruction& atomic) {
    const Input& changed = input(atomic.target);
    require(atomic.immediate <= static_cast<unsigned>(kLastAtomic) && applies_to(atomic.atomic(), changed.element),
            "no such atomic for this element");
    const std::size_t finding = atomic.op == Op::atomic ? changed.shape.size() : 2;
    require(atomic.operands.size() == finding + argument_count(atomic.atomic()), "wrong number of operands");
    if (atomic.op == Op::atomic) {
      check_indices(place_of(atomic), finding);
    } else {
      require(is_offset(atomic.operands[0]) && atomic.operands[1].type == Type::boolean, "wrong operand types");
    }
    const Type type = value_type(changed.element);
    for (const Value argument : arguments_of(atomic))
      require(argument.type == type, "the value does not fit the input");
    changed_.insert(atomic.target);
    return atomic.atomic() == Atomic::store ? Type::none : type;
  }

  Type scheduled_type(const Instruction& instruction) {
    require(kernel_.scheduled(), "a cell kernel has a scheduled operation");
    const std::span operands = instruction.operands;
    switch (instruction.op) {
      case Op::group: require(instruction.target < 3, "no such axis"); return Type::u32;
      case Op::invocation: return Type::u32;
      case Op::barrier: return Type::none;
      case Op::part:
        require(instruction.immediate < values_[operands[0].id].width, "no such part");
        return operands[0].type;
      case Op::fetch_wide: require(operands[1].type == Type::boolean, "wrong operand types"); [[fallthrough]];
      case Op::load_wide: return wide_type(instruction, instruction.immediate);
      default: {
        const Type type = wide_type(instruction, operands.size() - 1);
        for (const Value value : operands.subspan(1)) require(value.type == type, "a value does not fit its place");
        flattened_ = flattened_ || instruction.op == Op::put_wide;
        return Type::none;
      }
    }
  }

  /// The type of the elements that a wide access moves.
  [[nodiscard]] Type wide_type(const Instruction& access, std::uint64_t width) const {
    require(width == 2 || width == 4, "no such width");
    require(access.operands[0].type == Type::i32, "the offset is not i32");
    if (access.op == Op::fetch_wide) return value_type(input(access.target).element);
    if (access.op == Op::put_wide) return value_type(output(access.target).element);
    require(slot(access.target).shared, "the slot is not shared");
    return slot(access.target).type;
  }

  [[nodiscard]] Type control_type(const Instruction& instruction) const {
    const std::span operands = instruction.operands;
    switch (instruction.op) {
      case Op::if_: require(operands[0].type == Type::boolean, "the condition is not a boolean"); break;
      case Op::for_:
        for (const Value operand : operands) require(operand.type == Type::i32, "a bound is not i32");
        require(instruction.step() != 0 && bounds_of(Type::i32).contains(Bounds::exactly(instruction.step())),
                "the step is 0 or too large");
        return Type::i32;
      case Op::block: require(form_ < Form::structured, "a structured kernel has a block"); break;
      case Op::loop: break;
      default: check_jump(instruction);
    }
    return Type::none;
  }

  void check_jump(const Instruction& jump) const {
    for (std::size_t depth = around_.size(); depth-- > 0;) {
      const Instruction& around = *around_[depth];
      if (around.op == Op::if_) continue;
      if (around.target == jump.target) {
        require(jump.op == Op::break_ || around.op != Op::block, "a block is continued");
        return;
      }
      require(form_ < Form::structured, "a jump leaves more than the innermost loop");
    }
    require(false, "a jump's label is not around it");
  }

  void check_indices(std::span<const Value> indices, std::size_t rank) const {
    require(indices.size() == rank, "wrong number of indices");
    for (const Value index : indices)
      require(index.type == Type::i32 || index.type == Type::number, "an index is not i32");
  }

  template <typename Entry>
  [[nodiscard]] const Entry& entry(const std::vector<Entry>& entries, std::uint32_t index,
                                   std::string_view rule) const {
    require(index < entries.size(), rule);
    return entries[index];
  }
  [[nodiscard]] const Input& input(std::uint32_t index) const { return entry(kernel_.inputs, index, "no such input"); }
  [[nodiscard]] const Output& output(std::uint32_t index) const {
    return entry(kernel_.outputs, index, "no such output");
  }
  [[nodiscard]] const Slot& slot(std::uint32_t index) const { return entry(kernel_.slots, index, "no such slot"); }

  const Kernel& kernel_;
  Form form_;
  const Instruction* current_ = nullptr;
  std::vector<Defined> values_;
  std::vector<bool> label_used_;
  std::vector<const Instruction*> around_;
  std::set<std::pair<std::uint32_t, std::uint64_t>> emitted_;
  std::set<std::uint32_t> read_;
  std::set<std::uint32_t> changed_;
  bool flattened_ = false;
};

}  // namespace

void verify(const Kernel& kernel, Form form) {
  if (std::max(kernel.value_count, kernel.label_count) > kMaxValues) throw InvalidKernel("invalid IR: too many values");
  Verifier(kernel, form).run();
}

}  // namespace polykern::ir
