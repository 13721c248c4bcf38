#include "ir/emit/emitter.hpp"

#include <fmt/ranges.h>

#include <stdexcept>

namespace polykern::ir {

std::string_view operator_pattern(Op op, bool logical) {
  switch (op) {
    case Op::add: return "{0} + {1}";
    case Op::sub: return "{0} - {1}";
    case Op::mul: return "{0} * {1}";
    case Op::div: return "{0} / {1}";
    case Op::neg: return "-{0}";
    case Op::bit_and: return logical ? "{0} && {1}" : "{0} & {1}";
    case Op::bit_or: return logical ? "{0} || {1}" : "{0} | {1}";
    case Op::bit_xor: return logical ? "{0} != {1}" : "{0} ^ {1}";
    case Op::bit_not: return logical ? "!{0}" : "~{0}";
    case Op::eq: return "{0} == {1}";
    case Op::ne: return "{0} != {1}";
    case Op::lt: return "{0} < {1}";
    case Op::le: return "{0} <= {1}";
    case Op::select: return "{0} ? {1} : {2}";
    default: return "";
  }
}

std::string spell(Op op, std::string_view pattern, const OperandTexts& operands, std::string_view type) {
  if (pattern.empty()) throw std::logic_error(fmt::format("the emitter has no spelling for this `{}`", info(op).name));
  const auto operand = [&](std::size_t index) {
    return index < operands.size() ? operands[index] : std::string_view();
  };
  return fmt::format(fmt::runtime(pattern), operand(0), operand(1), operand(2), fmt::arg("type", type));
}

Emitter::Emitter(const Kernel& kernel, CodeStyle style)
    : kernel_(kernel), style_(style), definitions_(definitions(kernel)), names_(kernel.value_count) {}

void Emitter::write_region(const Region& region) {
  OperandTexts operands;
  for (const Instruction& instruction : region) {
    if (instruction.op == Op::constant) {
      alias(instruction.result, literal(instruction.constant()));
      continue;
    }
    if (instruction.result) alias(instruction.result, fmt::format("v{}", instruction.result.id));
    operands.clear();
    for (const Value operand : instruction.operands) operands.push_back(name(operand));
    write(instruction, operands);
  }
}

void Emitter::write(const Instruction& instruction, const OperandTexts& operands) {
  const Value result = instruction.result;
  switch (instruction.op) {
    case Op::load: return define(result, slot_access(instruction));
    case Op::store: return line("{} = {};", slot_access(instruction), operands.back());
    case Op::native:
      return define(result, fmt::format("native_{}({})", instruction.function(), fmt::join(operands, ", ")));
    case Op::if_: return write_branch(instruction);
    case Op::loop: return write_nested("for (;;)", instruction.regions[0]);
    case Op::break_: return line("break;");
    case Op::continue_: return line("continue;");
    default: return define(result, expression(instruction, operands));
  }
}

void Emitter::write_branch(const Instruction& branch) {
  open(fmt::format("if ({})", name(branch.operands[0])));
  write_region(branch.regions[0]);
  if (!branch.regions[1].empty()) {
    --depth_;
    if (!style_.else_after_brace) line("}}");
    open(style_.else_after_brace ? "} else" : "else");
    write_region(branch.regions[1]);
  }
  close();
}

void Emitter::open(std::string_view head) {
  line("{}{}{{", head, head.empty() ? "" : " ");
  ++depth_;
}

void Emitter::close() {
  --depth_;
  line("}}");
}

void Emitter::write_nested(std::string_view head, const Region& region) {
  open(head);
  write_region(region);
  close();
}

void Emitter::declare_slot(std::size_t index) {
  const Slot& slot = kernel_.slots[index];
  line("{} {}{}{};", declared(slot.type), style_.slot_prefix, index,
       slot.length == 0 ? fmt::format(" = {}", literal({slot.type, 0})) : fmt::format("[{}]", slot.length));
}

std::string Emitter::table_of(const Slot& slot) const {
  std::string text;
  for (const std::uint64_t bits : slot.table) text.append(text.empty() ? "" : ", ").append(literal({slot.type, bits}));
  return text;
}

std::string Emitter::slot_access(const Instruction& access) {
  if (access.index_count() == 0) return fmt::format("{}{}", style_.slot_prefix, access.slot());
  return fmt::format("{}{}[{}]", style_.slot_prefix, access.slot(), subscript(access));
}

}  // namespace polykern::ir
