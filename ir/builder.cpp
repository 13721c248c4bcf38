#include "ir/builder.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "ir/evaluate.hpp"

namespace polykern::ir {
namespace {

std::optional<Constant> fold(const Builder& builder, const Kernel& kernel, const Instruction& instruction) {
  std::vector<Constant> operands;
  for (const Value operand : instruction.operands) {
    const auto constant = builder.constant_of(operand);
    if (!constant) return std::nullopt;
    operands.push_back(*constant);
  }
  const Constant result = evaluate(instruction.op, instruction.result.type, operands);
  // A product of whole numbers may yet be wanted for its low bits, which a double would lose.
  const bool loses_bits = !kernel.doubles && result.type == Type::number && instruction.op == Op::mul &&
                          is_whole(operands[0].real()) && is_whole(operands[1].real()) &&
                          std::abs(result.real()) >= kMaxWhole;
  return loses_bits ? std::nullopt : std::optional(result);
}

/// What the kernel's interface or tables already say about an instruction's result.
std::optional<Constant> look_up(const Builder& builder, const Kernel& kernel, const Instruction& instruction) {
  const auto if_fixed = [](Bounds bounds) {
    return bounds.fixed() ? std::optional(Constant::of_integer(Type::i32, bounds.low)) : std::nullopt;
  };
  switch (instruction.op) {
    case Op::cell: return if_fixed({0, kernel.grid.at(instruction.axis()).high - 1});
    case Op::grid: return if_fixed(kernel.grid.at(instruction.axis()));
    case Op::length: return if_fixed(kernel.inputs[instruction.input()].shape[instruction.axis()]);
    case Op::load: {
      const Slot& slot = kernel.slots[instruction.slot()];
      const auto index = slot.table.empty() ? std::nullopt : builder.constant_of(instruction.operands[0]);
      const bool inside = index && index->real() >= 0 && index->real() < slot.length;
      if (!inside) return std::nullopt;
      return Constant{slot.type, slot.table[static_cast<std::size_t>(index->real())]};
    }
    default: return std::nullopt;
  }
}

}  // namespace

Builder::Builder(const Kernel& outline)
    : kernel_{.grid = outline.grid,
              .inputs = outline.inputs,
              .scalars = outline.scalars,
              .outputs = outline.outputs,
              .slots = outline.slots,
              .relaxed = outline.relaxed,
              .report_out_of_range = outline.report_out_of_range,
              .float_storage = outline.float_storage,
              .dense_textures = outline.dense_textures,
              .group = outline.group,
              .native_source = outline.native_source,
              .doubles = outline.doubles},
      open_(1) {}

Kernel Builder::finish() && {
  kernel_.body = std::move(constants_);
  std::ranges::move(open_.front().instructions, std::back_inserter(kernel_.body));
  return std::move(kernel_);
}

std::uint32_t Builder::add_slot(Slot slot) {
  kernel_.slots.push_back(std::move(slot));
  return static_cast<std::uint32_t>(kernel_.slots.size() - 1);
}

Value Builder::constant(Constant value) {
  const auto [entry, fresh] = available_.try_emplace(Key{Op::constant, value.type, 0, value.bits, {}});
  if (fresh) {
    Instruction instruction{.op = Op::constant, .result = {.type = value.type}, .immediate = value.bits};
    entry->second = define(instruction);
    constants_.push_back(std::move(instruction));
  }
  return entry->second;
}

Value Builder::cell(std::uint32_t axis) {
  return append({.op = Op::cell, .result = {.type = Type::i32}, .target = axis});
}

Value Builder::grid(std::uint32_t axis) {
  return append({.op = Op::grid, .result = {.type = Type::i32}, .target = axis});
}

Value Builder::length(std::uint32_t input, std::size_t axis) {
  return append({.op = Op::length, .result = {.type = Type::i32}, .target = input, .immediate = axis});
}

Value Builder::scalar(std::uint32_t index) {
  return append({.op = Op::scalar, .result = {.type = kernel_.scalars[index].type}, .target = index});
}

Value Builder::apply(Op op, std::vector<Value> operands) {
  const Type type = info(op).typing == Typing::compare ? Type::boolean : operands.back().type;
  return append({.op = op, .result = {.type = type}, .operands = std::move(operands)});
}

Value Builder::cast(Op op, Type type, Value operand) {
  return append({.op = op, .result = {.type = type}, .operands = {operand}});
}

Value Builder::select(Value condition, Value if_true, Value if_false) {
  return apply(Op::select, {condition, if_true, if_false});
}

Value Builder::load(std::uint32_t slot, Value index, Indices known) {
  Instruction access{.op = Op::load, .result = {.type = kernel_.slots[slot].type}, .target = slot};
  if (index) access.operands.push_back(index);
  return append_access(std::move(access), known);
}

void Builder::store(std::uint32_t slot, Value index, Value value, Indices known) {
  append_access({.op = Op::store, .operands = index ? std::vector{index, value} : std::vector{value}, .target = slot},
                known);
}

Value Builder::read(std::uint32_t input, std::vector<Value> indices, Indices known) {
  const Type type = value_type(kernel_.inputs[input].element);
  return append_access({.op = Op::read, .result = {.type = type}, .operands = std::move(indices), .target = input},
                       known);
}

Value Builder::append_access(Instruction access, Indices known) {
  for (std::size_t index = 0; known == Indices::in_range && index < access.index_count(); ++index)
    access.set_in_range(index);
  return append(std::move(access));
}

Value Builder::atomic(Atomic what, std::uint32_t input, std::vector<Value> indices,
                      const std::vector<Value>& arguments) {
  indices.insert(indices.end(), arguments.begin(), arguments.end());
  return append_atomic(Op::atomic, what, input, std::move(indices));
}

Value Builder::atomic_at(Atomic what, std::uint32_t input, std::vector<Value> operands) {
  return append_atomic(Op::atomic_at, what, input, std::move(operands));
}

Value Builder::append_atomic(Op op, Atomic what, std::uint32_t input, std::vector<Value> operands) {
  return append({.op = op,
                 .result = {.type = what == Atomic::store ? Type::none : value_type(kernel_.inputs[input].element)},
                 .operands = std::move(operands),
                 .target = input,
                 .immediate = static_cast<std::uint64_t>(what)});
}

Value Builder::native(std::uint32_t function, std::vector<Value> arguments) {
  return append(
      {.op = Op::native, .result = {.type = Type::f32}, .operands = std::move(arguments), .target = function});
}

Value Builder::fetch(std::uint32_t input, Value offset, Value valid) {
  const Type type = value_type(kernel_.inputs[input].element);
  return append({.op = Op::fetch, .result = {.type = type}, .operands = {offset, valid}, .target = input});
}

void Builder::put(std::uint32_t output, Value offset, Value value) {
  append({.op = Op::put, .operands = {offset, value}, .target = output});
}

Value Builder::group(std::uint32_t axis) {
  return append({.op = Op::group, .result = {.type = Type::u32}, .target = axis});
}

Value Builder::invocation() { return append({.op = Op::invocation, .result = {.type = Type::u32}}); }

void Builder::barrier() { append({.op = Op::barrier}); }

Value Builder::wide_read(Instruction first, std::uint32_t width) {
  first.op = first.op == Op::fetch ? Op::fetch_wide : Op::load_wide;
  first.immediate = width;
  return append(std::move(first));
}

Value Builder::part(Value wide, std::uint32_t component) {
  return append({.op = Op::part, .result = wide, .operands = {wide}, .immediate = component});
}

void Builder::emit(std::uint32_t output, std::uint32_t component, Value value) {
  append({.op = Op::emit, .operands = {value}, .target = output, .immediate = component});
}

void Builder::fail(Failure failure) { append({.op = Op::fail, .target = static_cast<std::uint32_t>(failure)}); }

void Builder::fail(Mistake mistake) {
  append({.op = Op::fail,
          .target = static_cast<std::uint32_t>(Failure::mistake),
          .immediate = static_cast<std::uint64_t>(mistake)});
}

void Builder::if_(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  Instruction branch{.op = Op::if_, .operands = {condition}, .position = position_};
  const bool then_ends = nest(branch, then);
  const bool otherwise_ends = nest(branch, otherwise);
  if (branch.regions[0].empty() && branch.regions[1].empty()) return;
  place(std::move(branch), then_ends || otherwise_ends);
}

void Builder::for_(Value begin, Value end, std::int64_t step, const std::function<void(Value, Label)>& body) {
  Instruction counted{.op = Op::for_,
                      .result = {.type = begin.type},
                      .operands = {begin, end},
                      .target = new_label(),
                      .immediate = static_cast<std::uint64_t>(step),
                      .position = position_};
  const Value counter = define(counted);
  nest(counted, [&] { body(counter, counted.label()); });
  place(std::move(counted), true);
}

void Builder::loop(const std::function<void(Label)>& body) {
  const Label label = new_label();
  Instruction repeated{.op = Op::loop, .target = label, .position = position_};
  nest(repeated, [&] { body(label); });
  place(std::move(repeated), left_by_break_[label]);
}

void Builder::block(const std::function<void(Label)>& body) {
  const Label label = new_label();
  Instruction once{.op = Op::block, .target = label, .position = position_};
  const bool ends = nest(once, [&] { body(label); });
  place(std::move(once), ends || left_by_break_[label]);
}

void Builder::break_(Label label) { append({.op = Op::break_, .target = label}); }

void Builder::continue_(Label label) { append({.op = Op::continue_, .target = label}); }

Value Builder::append(Instruction instruction) {
  const OpInfo& op = info(instruction.op);
  if (instruction.op == Op::constant) return constant(instruction.constant());
  if (const auto known =
          op.typing == Typing::special ? look_up(*this, kernel_, instruction) : fold(*this, kernel_, instruction)) {
    return constant(*known);
  }
  if (op.is(Trait::commutative) && constant_of(instruction.operands[0])) {
    std::swap(instruction.operands[0], instruction.operands[1]);
  }
  if (op.typing != Typing::special) {
    if (const Value simpler = apply_identities(instruction)) return simpler;
  }

  instruction.position = position_;
  if (op.effect == Effect::pure) {
    Key key{instruction.op, instruction.result.type, instruction.target, instruction.immediate, {}};
    for (const Value operand : instruction.operands) std::get<4>(key).push_back(operand.id);
    const auto [entry, fresh] = available_.try_emplace(key);
    if (!fresh) return entry->second;
    entry->second = define(instruction);
    open_.back().shared.push_back(std::move(key));
  } else if (instruction.result) {
    define(instruction);
  }
  if (instruction.op == Op::break_ && reachable()) left_by_break_[instruction.label()] = true;

  const Value result = instruction.result;
  place(std::move(instruction), op.effect != Effect::control);
  return result;
}

std::optional<Constant> Builder::constant_of(Value value) const {
  const Instruction& def = definition(value);
  return def.op == Op::constant ? std::optional(def.constant()) : std::nullopt;
}

Value Builder::define(Instruction& instruction) {
  instruction.result.id = kernel_.value_count++;
  definitions_.push_back(instruction);
  return instruction.result;
}

Label Builder::new_label() {
  left_by_break_.push_back(false);
  return kernel_.label_count++;
}

bool Builder::nest(Instruction& owner, const std::function<void()>& body) {
  open_.push_back({.reachable = reachable()});
  if (body) body();
  OpenRegion region = std::move(open_.back());
  open_.pop_back();
  for (const Key& key : region.shared) available_.erase(key);
  owner.regions.push_back(std::move(region.instructions));
  return region.reachable;
}

void Builder::place(Instruction instruction, bool continues) {
  if (!reachable()) return;
  open_.back().instructions.push_back(std::move(instruction));
  open_.back().reachable = continues;
}

}  // namespace polykern::ir
