#include "ir/rewriter.hpp"

#include <utility>

namespace polykern::ir {

Rewriter::Rewriter(const Kernel& source)
    : source_(source),
      own_builder_(source),
      builder_(*own_builder_),
      values_(source.value_count),
      labels_(source.label_count) {}

Rewriter::Rewriter(const Kernel& source, Builder& builder)
    : source_(source), builder_(builder), values_(source.value_count), labels_(source.label_count) {}

Kernel Rewriter::run() {
  rewrite_region(source_.body);
  return std::move(builder_).finish();
}

void Rewriter::rewrite_region(const Region& region) {
  for (const Instruction& instruction : region) {
    if (!builder_.reachable()) return;
    builder_.set_position(instruction.position);
    rewrite(instruction);
  }
}

void Rewriter::copy(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::if_:
      if (const auto known = builder_.constant_of(mapped(instruction.operands[0]))) {
        rewrite_region(instruction.regions[known->bits != 0 ? 0 : 1]);
      } else {
        builder_.if_(
            mapped(instruction.operands[0]), [&] { rewrite_region(instruction.regions[0]); },
            [&] { rewrite_region(instruction.regions[1]); });
      }
      break;
    case Op::for_:
    case Op::loop:
    case Op::block: copy_around(instruction, [&] { rewrite_region(instruction.regions[0]); }); break;
    case Op::break_: builder_.break_(mapped_label(instruction.label())); break;
    case Op::continue_: builder_.continue_(mapped_label(instruction.label())); break;
    default:
      if (const Value result = builder_.append(remapped(instruction))) replace(instruction.result, result);
  }
}

void Rewriter::copy_around(const Instruction& instruction, const std::function<void()>& body) {
  const auto labeled_body = [&](Label label) {
    replace_label(instruction.label(), label);
    body();
  };
  if (instruction.op == Op::loop) {
    builder_.loop(labeled_body);
  } else if (instruction.op == Op::block) {
    builder_.block(labeled_body);
  } else {
    builder_.for_(mapped(instruction.operands[0]), mapped(instruction.operands[1]), instruction.step(),
                  [&](Value counter, Label label) {
                    replace(instruction.result, counter);
                    labeled_body(label);
                  });
  }
}

std::vector<Value> Rewriter::mapped_operands(const Instruction& instruction) const {
  std::vector<Value> operands;
  operands.reserve(instruction.operands.size());
  for (const Value operand : instruction.operands) operands.push_back(mapped(operand));
  return operands;
}

Instruction Rewriter::remapped(Instruction instruction) const {
  for (Value& operand : instruction.operands) operand = mapped(operand);
  return instruction;
}

}  // namespace polykern::ir
