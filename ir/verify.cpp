#include "ir/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "ir/atomics.hpp"

namespace polykern::ir {
namespace {

constexpr Mistake kLastMistake = Mistake::array_grows;

bool fits(Constant constant) {
  return size_of(constant.type) == 8 || constant.bits <= (constant.type == Type::boolean ? 1U : UINT32_MAX);
}

bool ordered_within(Bounds bounds, Bounds limits) { return bounds.low <= bounds.high && limits.contains(bounds); }

bool has_atomic(const Instruction& access) { return is_atomic(access.op) || access.op == Op::atomic_shared; }

class Verifier {
 public:
  Verifier(const Kernel& kernel, Form form)
      : kernel_(kernel), form_(form), values_(kernel.value_count), label_used_(kernel.label_count) {}

  void run() {
    check_interface();
    check_region(kernel_.body);
    current_ = nullptr;
    std::size_t components = 0;
    for (const Output& output : kernel_.outputs) components += output.components();
    require(emitted_.size() == components || flattened_ || !falls_through(kernel_.body), "an output is not emitted");
  }

 private:
  struct Defined {
    Type type = Type::none;
    bool visible = false;
    std::uint32_t width = 0;  ///< Of a wide read.
    const Instruction* maker = nullptr;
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
      require(!instruction.is(Trait::jump) || &instruction == &region.back(), "instructions follow a jump");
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
    const bool labeled = instruction.names(Names::label) && !instruction.is(Trait::jump);
    require(instruction.regions.size() == (instruction.op == Op::if_ ? 2U : static_cast<unsigned>(labeled)),
            "wrong number of regions");
    check_stored_fields(instruction);
    require(instruction.result.type == result_type(instruction), "the result has the wrong type");

    if (instruction.result) {
      check_type(instruction.result.type);
      const std::uint32_t id = instruction.result.id;
      require(id < values_.size() && values_[id].type == Type::none, "a value is defined twice, or is not counted");
      values_[id] = {instruction.result.type, true, instruction.is(Trait::wide) ? instruction.width() : 0,
                     &instruction};
    }
    if (labeled) {
      require(instruction.label() < label_used_.size() && !label_used_[instruction.label()],
              "a label is defined twice, or is not counted");
      label_used_[instruction.label()] = true;
    }
    around_.push_back(&instruction);
    for (const Region& region : instruction.regions) check_region(region);
    around_.pop_back();
    if (instruction.op == Op::for_) values_[instruction.result.id].visible = false;
  }

  /// The accessors narrow what they read, so only the fields themselves show a number that is too large for them.
  void check_stored_fields(const Instruction& instruction) const {
    const Op op = instruction.op;
    const std::uint32_t named = instruction.target;
    const std::uint64_t carried = instruction.immediate;
    require(carried <= UINT32_MAX || op == Op::constant || op == Op::for_, "a number is too large for its field");
    require(!has_atomic(instruction) || carried <= static_cast<unsigned>(kLastAtomic), "no such atomic");
    require(op != Op::fail || carried <= static_cast<unsigned>(kLastMistake), "no such mistake");
    switch (info(op).names) {
      case Names::axis: return require(named < kernel_.grid.size(), "no such axis");
      case Names::input: return require(named < kernel_.inputs.size(), "no such input");
      case Names::output: return require(named < kernel_.outputs.size(), "no such output");
      case Names::scalar: return require(named < kernel_.scalars.size(), "no such scalar");
      case Names::slot: return require(named < kernel_.slots.size(), "no such slot");
      case Names::failure: return require(named >= 1 && named <= kFailures.size(), "no such failure");
      default: return;
    }
  }

  /// Checks the operands on the way.
  Type result_type(const Instruction& instruction) {
    const OpInfo& op = info(instruction.op);
    require(kernel_.scheduled() || !op.is(Trait::scheduled), "a cell kernel has a scheduled operation");
    require(!kernel_.scheduled() || (instruction.op != Op::cell && instruction.op != Op::emit),
            "a scheduled kernel has no cell of its own");
    if (op.effect == Effect::control) return control_type(instruction);
    if (op.is(Trait::indexed) || op.is(Trait::wide) || op.is(Trait::flat) || has_atomic(instruction) ||
        instruction.op == Op::emit) {
      return access_type(instruction);
    }
    if (op.typing == Typing::special) return special_type(instruction);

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

  [[nodiscard]] Type special_type(const Instruction& instruction) const {
    const std::span operands = instruction.operands;
    switch (instruction.op) {
      case Op::constant:
        require(instruction.result && fits(instruction.constant()), "a constant does not fit its type");
        return instruction.result.type;
      case Op::length: require(instruction.axis() < input(instruction).shape.size(), "no such axis"); return Type::i32;
      case Op::cell:
      case Op::grid: return Type::i32;
      case Op::group:
      case Op::invocation: return Type::u32;
      case Op::scalar: return kernel_.scalars[instruction.scalar()].type;
      case Op::native:
        require(!operands.empty() && !kernel_.native_source.empty(), "a native call lacks operands or a source");
        for (const Value operand : operands) require(operand.type == Type::f32, "wrong operand types");
        return Type::f32;
      case Op::part:
        require(instruction.component() < values_[operands[0].id].width, "no such part");
        return operands[0].type;
      case Op::shuffle_xor: check_shuffle(operands[0], *values_[operands[1].id].maker); return Type::u32;
      default: return Type::none;
    }
  }

  void check_shuffle(Value word, const Instruction& mask) const {
    require(word.type == Type::u32 && mask.result.type == Type::u32, "wrong operand types");
    require(mask.op == Op::constant && mask.constant().bits > 0, "the mask is not a constant above 0");
    require(kernel_.group.invocations % std::bit_ceil(mask.constant().bits + 1) == 0, "a shuffle leaves the group");
  }

  /// The first operands of an access find its element, and the others are values for it.
  Type access_type(const Instruction& access) {
    const bool writes = info(access.op).effect == Effect::writes;
    const Type type = element_type(access);
    const std::size_t finding = check_address(access);
    std::size_t values = writes ? 1 : 0;
    if (access.is(Trait::wide)) {
      require(access.width() == 2 || access.width() == 4, "no such width");
      require(!access.names(Names::slot) || slot(access).shared, "the slot is not shared");
      values *= access.width();
    } else if (is_atomic(access.op)) {
      require(applies_to(access.atomic(), input(access).element), "no such atomic for this element");
      values = argument_count(access.atomic());
    } else if (access.op == Op::atomic_shared) {
      require(slot(access).shared && (type == Type::i32 || type == Type::u32), "no such atomic for this slot");
      values = argument_count(access.atomic());
    }
    require(access.operands.size() == finding + values, "wrong number of indices or values");
    for (const Value value : std::span(access.operands).last(values)) {
      require(value.type == type || (value.type == Type::number && access.names(Names::output)),
              "a value does not fit its place");
    }
    note_use(access, writes);
    return !writes || (has_atomic(access) && access.atomic() != Atomic::store) ? type : Type::none;
  }

  [[nodiscard]] Type element_type(const Instruction& access) const {
    if (access.names(Names::slot)) return slot(access).type;
    return value_type(access.names(Names::input) ? input(access).element : kernel_.outputs[access.output()].element);
  }

  /// Says how many operands find the element.
  [[nodiscard]] std::size_t check_address(const Instruction& access) const {
    const std::span operands = access.operands;
    if (access.op == Op::emit) return 0;
    if (access.is(Trait::flat) || access.is(Trait::wide)) {
      const std::size_t count = access.names(Names::input) ? 2 : 1;
      require(operands.size() >= count, "wrong number of operands");
      require(operands[0].type == Type::i32 || (operands[0].type == Type::i64 && !access.is(Trait::wide)),
              "the offset has the wrong type");
      require(count == 1 || operands[1].type == Type::boolean, "the validity is not a boolean");
      return count;
    }
    const std::size_t rank =
        access.names(Names::input) ? input(access).shape.size() : std::min(slot(access).length, 1U);
    require(operands.size() >= rank, "wrong number of indices");
    for (const Value index : operands.first(rank))
      require(index.type == Type::i32 || index.type == Type::number, "an index is not i32");
    return rank;
  }

  void note_use(const Instruction& access, bool writes) {
    if (access.names(Names::slot)) {
      require(!writes || slot(access).table.empty(), "a table is stored to");
    } else if (access.op == Op::emit) {
      require(access.component() < kernel_.outputs[access.output()].components(), "no such component");
      require(around_.empty(), "an output is emitted in a nested region");
      require(emitted_.emplace(access.output(), access.component()).second, "a component is emitted twice");
    } else if (access.names(Names::output)) {
      flattened_ = true;
    }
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
      if (around.label() == jump.label()) {
        require(jump.op == Op::break_ || around.op != Op::block, "a block is continued");
        return;
      }
      require(form_ < Form::structured, "a jump leaves more than the innermost loop");
    }
    require(false, "a jump's label is not around it");
  }

  [[nodiscard]] const Input& input(const Instruction& access) const { return kernel_.inputs[access.input()]; }
  [[nodiscard]] const Slot& slot(const Instruction& access) const { return kernel_.slots[access.slot()]; }

  const Kernel& kernel_;
  Form form_;
  const Instruction* current_ = nullptr;
  std::vector<Defined> values_;
  std::vector<bool> label_used_;
  std::vector<const Instruction*> around_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> emitted_;
  bool flattened_ = false;
};

}  // namespace

void verify(const Kernel& kernel, Form form) {
  if (std::max(kernel.value_count, kernel.label_count) > kMaxValues) throw InvalidKernel("invalid IR: too many values");
  Verifier(kernel, form).run();
}

}  // namespace polykern::ir
