#include "backends/cpu/step.hpp"

#include <array>

#include "backends/cpu/control.hpp"
#include "backends/cpu/memory.hpp"
#include "backends/cpu/operations.hpp"
#include "backends/cpu/slots.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;
using llvm::Value;

class StepEmitter {
 public:
  StepEmitter(Code& code, const Plan& plan, const ir::Lanes& lanes, const Step& step)
      : code_(code),
        plan_(plan),
        kernel_(plan.kernel),
        lanes_(lanes),
        step_(step),
        layout_(kernel_),
        values_(code, kernel_, lanes, step),
        slots_(code, kernel_, values_) {
    for (const ir::Output& output : kernel_.outputs) results_.emplace_back(output.components());
  }

  void run() {
    Control(code_, values_, [this](const ir::Instruction& instruction) { emit(instruction); }).emit(kernel_.body);
    for (std::size_t output = 0; output < results_.size(); ++output) write(output);
  }

 private:
  void emit(const ir::Instruction& instruction) {
    switch (instruction.op) {
      case Op::for_:
        if (lanes_.assumes(instruction)) check_no_wrap(instruction);
        break;
      case Op::store: slots_.store(instruction); break;
      case Op::emit: results_[instruction.target][instruction.immediate] = instruction.operands[0]; break;
      case Op::fail:
        code_.CreateStore(code_.CreateOr(code_.load(step_.cells.failures), 1U << instruction.target),
                          step_.cells.failures);
        break;
      default: values_.define(instruction.result, value_of(instruction));
    }
  }

  Vectors value_of(const ir::Instruction& instruction) {
    const std::uint32_t target = instruction.target;
    switch (instruction.op) {
      case Op::constant: return {code_.constant(instruction.constant())};
      case Op::cell: return {std::array{step_.cells.x, step_.cells.y, step_.cells.z}.at(target)};
      case Op::grid: return {code_.size(kernel_.grid.at(target), ArgumentLayout::grid(target))};
      case Op::length:
        return {code_.size(kernel_.inputs[target].shape[instruction.immediate],
                           ArgumentLayout::input_length(target, instruction.immediate))};
      case Op::scalar: return {code_.argument(layout_.scalar(target), code_.type_of(instruction.result.type))};
      case Op::load: return slots_.load(instruction);
      case Op::fetch: return widened(fetch(instruction), kernel_.inputs[target].element);
      case Op::read:
      case Op::put: throw std::runtime_error("the kernel's accesses are not in the form that the cpu backend takes");
      default: break;
    }
    if (lanes_.assumes(instruction)) return {assumed(instruction)};
    if (lanes_.of(instruction.result).linear()) return {in_lane(instruction, 0)};
    return values_.each([&](unsigned vector) {
      return apply(instruction, [&](ir::Value operand) { return values_.vector(operand, vector); });
    });
  }

  Value* apply(const ir::Instruction& instruction, llvm::function_ref<Value*(ir::Value)> form) {
    Vectors operands;
    for (const ir::Value operand : instruction.operands) operands.push_back(form(operand));
    return compute(code_, {instruction.op, instruction.operands.back().type, instruction.result.type, kernel_.relaxed},
                   operands);
  }

  Value* in_lane(const ir::Instruction& instruction, unsigned lane) {
    return apply(instruction, [&](ir::Value operand) { return values_.lane(operand, lane); });
  }

  [[nodiscard]] unsigned last_lane() const { return (step_.vectors * code_.target().lanes()) - 1; }

  void check_equal(Value* one, Value* other) { code_.expect(code_.CreateICmpEQ(one, other), step_.at_border); }

  Value* less(ir::Value one, unsigned one_lane, ir::Value other, unsigned other_lane) {
    return compute(code_, {Op::lt, one.type}, {values_.lane(one, one_lane), values_.lane(other, other_lane)});
  }

  void check_no_wrap(const ir::Instruction& instruction) {
    for (const ir::Value operand : instruction.operands) {
      if (!lanes_.may_wrap(operand)) continue;
      check_equal(less(operand, 0, operand, last_lane()), code_.getInt1(lanes_.of(operand).stride > 0));
    }
  }

  /// The first lane of an instruction whose pattern is an assumption, once that has been checked.
  Value* assumed(const ir::Instruction& instruction) {
    check_no_wrap(instruction);
    const Op op = instruction.op;
    const std::vector<ir::Value>& operands = instruction.operands;
    if (op == Op::convert) return in_lane(instruction, 0);
    if (op == Op::eq || op == Op::ne) {
      for (const auto& [one, other] : {std::pair{operands[0], operands[1]}, {operands[1], operands[0]}}) {
        check_equal(less(one, 0, other, 0), less(one, last_lane(), other, last_lane()));
      }
      return in_lane(instruction, 0);
    }
    const ir::Pattern pattern = lanes_.of(instruction.result);
    Value* first = in_lane(instruction, 0);
    check_equal(in_lane(instruction, last_lane()),
                code_.CreateAdd(first, Code::integer(first, pattern.stride * last_lane())));
    return first;
  }

  Vectors fetch(const ir::Instruction& instruction) {
    const std::uint32_t input = instruction.target;
    const Array array{code_.argument(ArgumentLayout::input_address(input), code_.getPtrTy()),
                      code_.type_of(kernel_.inputs[input].element),
                      code_.argument(ArgumentLayout::input_count(input), code_.getInt64Ty())};
    const ir::Value offset = instruction.operands[0];
    const ir::Value valid = instruction.operands[1];
    const ir::Pattern pattern = lanes_.of(offset);
    if (lanes_.of(instruction.result).uniform())
      return {load_one(code_, array, values_.lane(offset), values_.lane(valid))};
    if (pattern.linear() && is_dense(pattern.stride) && lanes_.of(valid).uniform() && values_.all_running()) {
      return load_run(code_, array, values_.lane(offset), pattern.stride, values_.lane(valid), step_.vectors);
    }
    return values_.each([&](unsigned vector) {
      return load_lanes(code_, array, values_.lane(offset, vector * code_.target().lanes()),
                        values_.vector(offset, vector), pattern,
                        code_.CreateAnd(values_.vector(valid, vector), values_.running_in(vector)));
    });
  }

  Vectors widened(Vectors loaded, ir::Element element) {
    if (ir::size_of(element) >= 4) return loaded;
    const bool is_signed = element == ir::Element::i8 || element == ir::Element::i16;
    for (Value*& value : loaded)
      value = code_.CreateIntCast(value, value->getType()->getWithNewBitWidth(32), is_signed);
    return loaded;
  }

  void write(std::size_t output) {
    llvm::Type* element = code_.type_of(kernel_.outputs[output].element);
    llvm::Type* cell = llvm::ArrayType::get(element, results_[output].size());
    Value* index = code_.CreateAdd(step_.cells.row_start, code_.CreateSExt(step_.cells.x, code_.getInt64Ty()));
    Value* address = code_.CreateGEP(cell, code_.argument(layout_.output_address(output), code_.getPtrTy()), index);
    for (unsigned vector = 0; vector < step_.vectors; ++vector) {
      Vectors components;
      for (const ir::Value result : results_[output]) {
        components.push_back(code_.CreateTrunc(values_.vector(result, vector), code_.vector_of(element)));
      }
      store_cells(code_, code_.CreateConstGEP1_32(cell, address, vector * code_.target().lanes()), components,
                  step_.count, plan_.streams);
    }
  }

  Code& code_;
  const Plan& plan_;
  const ir::Kernel& kernel_;
  const ir::Lanes& lanes_;
  const Step& step_;
  ArgumentLayout layout_;
  Values values_;
  Slots slots_;
  std::vector<std::vector<ir::Value>> results_;  ///< By output and component.
};

}  // namespace

void emit_step(Code& code, const Plan& plan, const ir::Lanes& lanes, const Step& step) {
  StepEmitter(code, plan, lanes, step).run();
}

}  // namespace polykern::cpu
