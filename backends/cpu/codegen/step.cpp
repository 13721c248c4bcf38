#include "backends/cpu/codegen/step.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "backends/common/errors.hpp"
#include "backends/cpu/codegen/atomics.hpp"
#include "backends/cpu/codegen/control.hpp"
#include "backends/cpu/codegen/fetches.hpp"
#include "backends/cpu/codegen/memory.hpp"
#include "backends/cpu/codegen/operations.hpp"
#include "backends/cpu/codegen/slots.hpp"
#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;
using llvm::Value;

/// The cells that an output has room for along an axis, as an i64.
Value* pitch_of(Code& code, const LoopNest& nest, std::size_t axis) {
  if (const std::int64_t pitch = nest.pitches.at(axis)) return code.getInt64(static_cast<std::uint64_t>(pitch));
  return code.CreateSExt(code.size(nest.kernel.grid.at(axis), ArgumentLayout::grid(axis)), code.getInt64Ty());
}

/// The first lane of a value that comes from outside the kernel; null for any other.
Value* given_value(Code& code, const ir::Kernel& kernel, const StepPosition& cells,
                   const ir::Instruction& instruction) {
  switch (instruction.op) {
    case Op::constant: return code.constant(instruction.constant());
    case Op::cell: return std::array{cells.x, cells.y, cells.z}.at(instruction.axis());
    case Op::group: return std::array<Value*, 3>{cells.y, cells.z, cells.x}.at(instruction.axis());
    case Op::grid: return code.size(kernel.grid.at(instruction.axis()), ArgumentLayout::grid(instruction.axis()));
    case Op::length:
      return code.size(kernel.inputs[instruction.input()].shape[instruction.axis()],
                       ArgumentLayout::input_length(instruction.input(), instruction.axis()));
    case Op::scalar:
      return code.argument(ArgumentLayout(kernel).scalar(instruction.scalar()), code.type_of(instruction.result.type));
    default: return nullptr;
  }
}

class StepEmitter {
 public:
  StepEmitter(Code& code, const LoopNest& nest, const Lanes& lanes, const VectorStep& step)
      : code_(code),
        nest_(nest),
        kernel_(lanes.kernel()),
        lanes_(lanes),
        step_(step),
        layout_(kernel_),
        values_(code, kernel_, lanes, step.vectors, step.count),
        slots_(code, kernel_, values_),
        atomics_(code, values_, step.cells.queues),
        fetches_(code, nest, values_, step.permutations) {
    for (const ir::Output& output : kernel_.outputs) results_.emplace_back(output.components());
    if (step.cells.cursor == nullptr || step.count != nullptr) return;
    const ir::Instruction* loop = leading_loop(kernel_);
    const ir::Region& body = loop != nullptr ? loop->regions[0] : kernel_.body;
    const auto fetch = std::ranges::find(body, Op::fetch, &ir::Instruction::op);
    if (fetch != body.end()) reads_ahead_at_ = &*fetch;
  }

  void run() {
    if (prefetches()) prefetch_outputs();
    emit_control_flow(code_, values_, kernel_.body, [this](const ir::Instruction& instruction) { emit(instruction); });
    if (kernel_.scheduled()) return;
    if (nest_.rows > 1) return write_stack();
    code_.branch(
        step_.streams, [&] { write_row(0, step_.cells.y, true); }, [&] { write_row(0, step_.cells.y, false); });
  }

 private:
  void emit(const ir::Instruction& instruction) {
    if (&instruction == reads_ahead_at_) read_ahead();
    switch (instruction.op) {
      case Op::for_:
        if (lanes_.assumes(instruction)) check_no_wrap(instruction);
        break;
      case Op::store: slots_.store(instruction); break;
      case Op::emit: results_[instruction.output()][instruction.component()] = instruction.operands[0]; break;
      case Op::put: put(instruction); break;
      case Op::atomic_at: atomics_.emit(instruction); break;
      case Op::fail: fail(instruction.failure()); break;
      default: values_.define(instruction.result, value_of(instruction));
    }
  }

  void fail(ir::Failure failure) {
    if (failure == ir::Failure::too_large && step_.at_overflow != nullptr)
      return code_.require(code_.getFalse(), step_.at_overflow);
    llvm::AllocaInst* failures = step_.cells.failures;
    code_.CreateStore(code_.CreateOr(code_.load(failures), 1U << static_cast<unsigned>(failure)), failures);
  }

  Vectors value_of(const ir::Instruction& instruction) {
    if (Value* given = given_value(code_, kernel_, step_.cells, instruction)) return {given};
    switch (instruction.op) {
      case Op::load: return slots_.load(instruction);
      case Op::fetch:
        if (prefetches()) prefetch_rows(instruction);
        return fetches_.fetch(instruction);
      default:
        if (ir::info(instruction.op).typing != ir::Typing::special) break;
        backend::decline("the kernel's accesses are not in the form that the cpu backend takes");
    }

    if (lanes_.assumes(instruction)) return {assumed(instruction)};
    if (lanes_.of(instruction.result).linear()) return {in_lane(instruction, 0)};
    const bool joins_masks =
        instruction.result.type == ir::Type::boolean && ir::info(instruction.op).typing == ir::Typing::same;
    return values_.each([&](unsigned vector) {
      return apply(instruction, [&](ir::Value operand) {
        return joins_masks ? values_.mask(operand, vector) : values_.vector(operand, vector);
      });
    });
  }

  Value* output_address(std::size_t output) { return code_.argument(layout_.output_address(output), code_.getPtrTy()); }

  void put(const ir::Instruction& put) {
    if (!kernel_.scheduled()) backend::decline("a cell kernel puts a result");
    llvm::Type* element = code_.type_of(kernel_.outputs[put.output()].element);
    const LanePattern pattern = lanes_.of(put.operands[0]);
    const auto address = [&](Value* offset) { return code_.CreateGEP(element, output_address(put.output()), offset); };
    if (pattern.uniform()) return store_cell(address(values_.lane(put.operands[0])), element, {&put.operands[1], 1});
    Value* results = code_.CreateTrunc(values_.vector(put.operands[1], 0), code_.vector_of(element));
    if (pattern == LanePattern{.stride = 1} && values_.all_running())
      return store_cells(code_, address(values_.lane(put.operands[0])), {results}, nullptr, false);
    code_.CreateMaskedScatter(results, address(values_.vector(put.operands[0], 0)),
                              llvm::Align(Code::bytes_of(element)), values_.running_in(0));
  }

  /// Stores the first lane alone.
  void store_cell(Value* address, llvm::Type* element, std::span<const ir::Value> components) {
    for (std::int64_t place = 0; const ir::Value component : components)
      code_.CreateStore(code_.CreateTrunc(values_.lane(component), element),
                        advanced(code_, element, address, place++));
  }

  Value* apply(const ir::Instruction& instruction, llvm::function_ref<Value*(ir::Value)> form) {
    Vectors operands;
    for (const ir::Value operand : instruction.operands) operands.push_back(form(operand));
    return compute(code_, instruction.op, instruction.operands.back().type, operands, instruction.result.type);
  }

  Value* in_lane(const ir::Instruction& instruction, unsigned lane) {
    return apply(instruction, [&](ir::Value operand) { return values_.lane(operand, lane); });
  }

  [[nodiscard]] unsigned last_lane() const { return (step_.vectors * code_.isa().lanes()) - 1; }

  void check_equal(Value* one, Value* other) { code_.expect(code_.CreateICmpEQ(one, other), step_.at_border); }

  Value* less(ir::Value one, unsigned one_lane, ir::Value other, unsigned other_lane) {
    return compute(code_, Op::lt, one.type, {values_.lane(one, one_lane), values_.lane(other, other_lane)});
  }

  void check_no_wrap(const ir::Instruction& instruction) {
    for (const ir::Value operand : instruction.operands) {
      if (!lanes_.may_wrap(operand)) continue;
      check_equal(less(operand, 0, operand, last_lane()), code_.getInt1(lanes_.of(operand).stride > 0));
    }
  }

  /// An `eq` or `ne`, given that the difference of its operands does not reach 0 within the step.
  Value* assumed_apart(const ir::Instruction& test) {
    const std::int64_t closing = lanes_.of(test.operands[0]).stride - lanes_.of(test.operands[1]).stride;
    if (closing == 0) return in_lane(test, 0);
    Value* distance = code_.CreateSub(values_.lane(test.operands[closing > 0 ? 1 : 0]),
                                      values_.lane(test.operands[closing > 0 ? 0 : 1]));
    code_.expect(code_.CreateICmpUGT(distance, Code::integer(distance, std::abs(closing) * last_lane())),
                 step_.at_border);
    return code_.getInt1(test.op == Op::ne);
  }

  /// The first lane of an instruction whose pattern is an assumption, once that has been checked.
  Value* assumed(const ir::Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::eq || op == Op::ne) return assumed_apart(instruction);
    check_no_wrap(instruction);
    if (op == Op::convert) return in_lane(instruction, 0);
    const LanePattern pattern = lanes_.of(instruction.result);
    Value* first = in_lane(instruction, 0);
    check_equal(in_lane(instruction, last_lane()),
                code_.CreateAdd(first, Code::integer(first, pattern.stride * last_lane())));
    return first;
  }

  void read_ahead() {
    using Layout = ReadAheadLayout;
    const double lines = std::min<double>(nest_.lines_ahead, Layout::kMostAtOnce);
    Value* cursor = code_.load(step_.cells.cursor);
    Value* last = code_.listed_argument(ArgumentLayout::read_ahead(), Layout::kLast);
    Value* shift = code_.listed_argument(ArgumentLayout::read_ahead(), Layout::kShift);
    Value* next =
        code_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, code_.CreateLShr(cursor, Layout::kFractionBits), last);
    for (std::size_t line = 0; static_cast<double>(line) < lines; ++line) {
      Value* entry = code_.CreateGEP(code_.getInt64Ty(), read_ahead_word(code_, Layout::kLines + line), next);
      prefetch(code_, code_.CreateGEP(code_.getInt8Ty(), code_.CreateLoad(code_.getPtrTy(), entry), shift));
    }
    Value* advance = Code::integer(cursor, std::llround(std::ldexp(lines, Layout::kFractionBits)));
    code_.CreateStore(code_.CreateAdd(cursor, advance), step_.cells.cursor);
  }

  [[nodiscard]] bool prefetches() const { return nest_.prefetch.rows_per_step > 0 && step_.count == nullptr; }

  void prefetch_outputs() {
    const ir::Output& output = kernel_.outputs.front();
    const std::size_t cell_bytes =
        output.components() / static_cast<unsigned>(nest_.rows) * ir::size_of(output.element);
    llvm::Type* cell = llvm::ArrayType::get(code_.getInt8Ty(), cell_bytes);
    for (std::int32_t row = nest_.rows; row < 2 * nest_.rows; ++row) {
      Value* first =
          code_.CreateGEP(cell, output_address(0), index_below(code_.getInt32(static_cast<std::uint32_t>(row))));
      for (std::size_t byte = 0; byte < cell_bytes * (last_lane() + 1); byte += kAlignment) {
        prefetch(code_, code_.CreateConstGEP1_64(code_.getInt8Ty(), first, byte));
      }
    }
  }

  /// Beside the first row's fetch from an input, which comes first.
  void prefetch_rows(const ir::Instruction& fetch) {
    if (nest_.prefetch.stride == 0 || fetch.input() != nest_.prefetch.input || !lanes_.of(fetch.result).uniform() ||
        std::exchange(prefetched_, true))
      return;
    const std::int32_t count = nest_.prefetch.rows_per_step;
    Value* x = code_.CreateZExt(step_.cells.x, code_.getInt64Ty());
    Value* steps = code_.CreateUDiv(x, Code::integer(x, nest_.step));
    for (std::int32_t next = 0; next < count; ++next) {
      Value* nth = code_.CreateAdd(code_.CreateMul(steps, Code::integer(x, count)), Code::integer(x, next));
      Value* row = code_.CreateAdd(code_.CreateURem(nth, Code::integer(x, nest_.rows)), Code::integer(x, nest_.rows));
      fetches_.prefetch_beyond(fetch, code_.CreateMul(row, Code::integer(x, nest_.prefetch.stride)));
    }
  }

  /// The index of the cell so many rows below the step's first, in a form whose constant part LLVM can see.
  Value* index_below(Value* rows) {
    Value* below = code_.CreateMul(code_.CreateSExt(rows, code_.getInt64Ty()), pitch_of(code_, nest_, 0));
    if (nest_.is_interleaved()) below = code_.CreateMul(below, pitch_of(code_, nest_, 2));
    return code_.CreateAdd(cell_index(code_, nest_, step_.cells), below);
  }

  void write_stack() {
    for (std::size_t row = 0; const ir::Value y : results_.back()) {
      Value* wanted = lanes_.ranges().of(y).low >= 0 ? code_.getTrue() : code_.CreateIsNotNeg(values_.lane(y));
      code_.branch(wanted, [&] { write_row(row, values_.lane(y), false); }, [] {});
      ++row;
    }
  }

  void write_row(std::size_t row, Value* y, bool streams) {
    Value* index = index_below(code_.CreateSub(y, step_.cells.y));
    for (std::size_t output = 0; output < nest_.own_outputs(); ++output) {
      const std::size_t count = results_[output].size() / static_cast<std::size_t>(nest_.rows);
      llvm::Type* element = code_.type_of(kernel_.outputs[output].element);
      llvm::Type* cell = llvm::ArrayType::get(element, count);
      Value* address = code_.CreateGEP(cell, output_address(output), index);
      const auto results = std::span(results_[output]).subspan(row * count, count);
      if (lanes_.holds_one_cell()) {
        store_cell(address, element, results);
        continue;
      }
      // Several vectors of narrow elements are packed into one in fewer shuffles than each would take.
      const unsigned joined = Code::bytes_of(element) < 4 && count <= kMaxShuffledComponents ? step_.vectors : 1;
      for (unsigned vector = 0; vector < step_.vectors; vector += joined) {
        Vectors components;
        for (const ir::Value result : results) {
          Vectors parts;
          for (unsigned part = 0; part < joined; ++part) parts.push_back(values_.vector(result, vector + part));
          Value* all = joined == 1 ? parts[0] : llvm::concatenateVectors(code_, parts);
          components.push_back(code_.CreateTrunc(all, all->getType()->getWithNewType(element)));
        }
        store_cells(code_, code_.CreateConstGEP1_32(cell, address, vector * code_.isa().lanes()), components,
                    step_.count, streams);
      }
    }
  }

  Code& code_;
  const LoopNest& nest_;
  const ir::Kernel& kernel_;
  const Lanes& lanes_;
  const VectorStep& step_;
  ArgumentLayout layout_;
  StepValues values_;
  Slots slots_;
  Atomics atomics_;
  Fetches fetches_;
  const ir::Instruction* reads_ahead_at_ = nullptr;
  bool prefetched_ = false;
  std::vector<std::vector<ir::Value>> results_;  ///< By output and component.
};

}  // namespace

Value* cell_index(Code& code, const LoopNest& nest, const StepPosition& cells) {
  const auto wide = [&](Value* value) { return code.CreateSExt(value, code.getInt64Ty()); };
  Value* row = nest.is_interleaved()
                   ? code.CreateAdd(code.CreateMul(wide(cells.y), pitch_of(code, nest, 2)), wide(cells.z))
                   : code.CreateAdd(code.CreateMul(wide(cells.z), pitch_of(code, nest, 1)), wide(cells.y));
  return code.CreateAdd(code.CreateMul(row, pitch_of(code, nest, 0)), wide(cells.x));
}

Value* read_ahead_word(Code& code, std::size_t place) {
  return code.CreateConstGEP1_64(code.getInt64Ty(), code.argument(ArgumentLayout::read_ahead(), code.getPtrTy()),
                                 place);
}

Vectors emit_scalars(Code& code, const ir::Kernel& kernel, const StepPosition& cells) {
  std::vector<Value*> values(kernel.value_count);
  Vectors emitted;
  for (const ir::Instruction& instruction : kernel.body) {
    Vectors operands;
    for (const ir::Value operand : instruction.operands) operands.push_back(values[operand.id]);
    if (instruction.op == Op::emit) {
      emitted.push_back(operands[0]);
    } else {
      values[instruction.result.id] = operands.empty() ? given_value(code, kernel, cells, instruction)
                                                       : compute(code, instruction.op, instruction.operands.back().type,
                                                                 operands, instruction.result.type);
    }
  }
  return emitted;
}

void emit_step(Code& code, const LoopNest& nest, const Lanes& lanes, const VectorStep& step) {
  StepEmitter(code, nest, lanes, step).run();
}

}  // namespace polykern::cpu
