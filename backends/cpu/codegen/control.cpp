#include "backends/cpu/codegen/control.hpp"

#include <algorithm>
#include <optional>

#include "backends/cpu/codegen/operations.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/transform/iterations.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;

/// Whether an arm only sets a few variables, and perhaps jumps. That costs less than a test of the mask, and is
/// harmless with no lane on.
bool is_brief(const ir::Region& arm) {
  constexpr std::size_t kMostInstructions = 4;
  return arm.size() <= kMostInstructions && std::ranges::all_of(arm, [](const ir::Instruction& instruction) {
           return instruction.is(ir::Trait::jump) || (instruction.op == Op::store && instruction.index_count() == 0);
         });
}

struct OpenLoop {
  ir::Label label = 0;
  llvm::BasicBlock* next_iteration = nullptr;
  llvm::BasicBlock* exit = nullptr;
  bool masked = false;
  std::optional<MaskVariable> continued{};  ///< The lanes that wait for the next iteration.

  [[nodiscard]] bool has_jump_in(const ir::Region& region) const {
    return jumps_to(region, Op::break_, label) || jumps_to(region, Op::continue_, label);
  }
  void note_jump(const ir::Instruction& jump, const Mask& lanes) {
    if (jump.op == Op::continue_ && continued) continued->set(continued->get() | lanes);
  }
};

/// What a region is inside of.
struct Surroundings {
  OpenLoop* loop = nullptr;
  llvm::BasicBlock* when_none_run = nullptr;  ///< Where to go once jumps have turned off every lane.
};

class ControlEmitter {
 public:
  ControlEmitter(Code& code, StepValues& values, llvm::function_ref<void(const ir::Instruction&)> emit_plain)
      : code_(code), values_(values), emit_plain_(emit_plain) {}

  void emit(const ir::Region& region, Surroundings context) {
    for (const ir::Instruction& instruction : region) {
      if (instruction.is(ir::Trait::jump)) {
        emit_jump(instruction, context);
      } else if (values_.lanes().is_lane_loop(instruction)) {
        values_.define(instruction.result, {code_.getInt32(0)});
        emit(instruction.regions[0], {});
      } else if (instruction.is(ir::Trait::loop)) {
        emit_loop(instruction);
      } else if (instruction.op != Op::if_) {
        emit_plain_(instruction);
      } else if (values_.lanes().diverges(instruction)) {
        emit_divergent_branch(instruction, context);
      } else {
        emit_uniform_branch(instruction, context);
      }
    }
  }

 private:
  void emit_uniform_branch(const ir::Instruction& branch, Surroundings context) {
    llvm::Value* condition = values_.lane(branch.operands[0]);
    llvm::BasicBlock* before = code_.GetInsertBlock();
    code_.branch(condition, [&] { emit(branch.regions[0], context); }, [&] { emit(branch.regions[1], context); });
    // A long loop can afford a jump and some spills on its way, and the short one in the other arm cannot.
    if (!values_.lanes().holds_one_cell() || llvm::isa<llvm::ConstantInt>(condition)) return;
    bool has_lane_loop = false;
    ir::walk(branch.regions[0],
             [&](const ir::Instruction& inner) { has_lane_loop |= values_.lanes().is_lane_loop(inner); });
    if (has_lane_loop && ir::has_loops(branch.regions[1])) code_.weigh(before, false);
  }

  void emit_divergent_branch(const ir::Instruction& branch, Surroundings context) {
    const Mask before = values_.running().get();
    const Mask condition = values_.where(branch.operands[0]);
    values_.diverge();
    const bool is_rare = ir::tests_for_nan(values_.lanes().definition(branch.operands[0]));
    const Mask after_first = emit_arm(branch.regions[0], before & condition, context, is_rare);
    const Mask after_second = emit_arm(branch.regions[1], before & ~condition, context);
    values_.converge();
    if (context.loop != nullptr &&
        (context.loop->has_jump_in(branch.regions[0]) || context.loop->has_jump_in(branch.regions[1]))) {
      const Mask after = after_first | after_second;
      values_.running().set(after);
      code_.require(after.any(), context.when_none_run);
    } else {
      values_.running().set(before);
    }
  }

  /// Gives the lanes that reach the arm's end. An arm that is rare leaves the registers to the code around it.
  Mask emit_arm(const ir::Region& arm, const Mask& entering, Surroundings context, bool is_rare = false) {
    if (arm.empty()) return entering;
    if (is_brief(arm)) {
      values_.running().set(entering);
      for (const ir::Instruction& instruction : arm) {
        if (!instruction.is(ir::Trait::jump)) emit_plain_(instruction);
      }
      if (!arm.back().is(ir::Trait::jump)) return entering;
      context.loop->note_jump(arm.back(), entering);
      return values_.everywhere(false);
    }
    context.when_none_run = code_.new_block();
    values_.running().set(entering);
    llvm::BasicBlock* before = code_.GetInsertBlock();
    code_.require(entering.any(), context.when_none_run);
    if (is_rare) code_.weigh(before, false);
    emit(arm, context);
    code_.fall_into(context.when_none_run);
    return ir::falls_through(arm) ? values_.running().get() : values_.everywhere(false);
  }

  void emit_jump(const ir::Instruction& jump, Surroundings context) {
    OpenLoop& loop = *context.loop;
    if (loop.masked) {
      loop.note_jump(jump, values_.running().get());
      values_.running().set(values_.everywhere(false));
      code_.CreateBr(context.when_none_run);
    } else {
      code_.CreateBr(jump.op == Op::break_ ? loop.exit : loop.next_iteration);
    }
    // Nothing reaches this block. It spares whoever ends the region from asking whether it has ended.
    code_.SetInsertPoint(code_.new_block());
  }

  void emit_loop(const ir::Instruction& instruction) {
    const ir::Region& body = instruction.regions[0];
    const bool counted = instruction.op == Op::for_;
    const Mask before = values_.running().get();
    OpenLoop loop{instruction.label(), code_.new_block(), code_.new_block(), values_.lanes().diverges(instruction)};
    llvm::BasicBlock* top = code_.new_block();
    llvm::SmallVector<llvm::AllocaInst*, 4> counter;
    if (loop.masked) values_.diverge();
    if (counted) {
      start_counter(instruction, loop, top, counter);
    } else {
      code_.fall_into(top);
    }

    if (loop.masked && jumps_to(body, Op::continue_, loop.label)) loop.continued.emplace(values_.everywhere(false));
    emit(body, {&loop, loop.continued ? loop.next_iteration : loop.exit});
    code_.fall_into(loop.next_iteration);
    if (loop.continued) {
      const Mask going_on = values_.running().get() | loop.continued->get();
      values_.running().set(going_on);
      code_.require(going_on.any(), loop.exit);
    }
    if (counted) advance_counter(instruction, loop, counter);
    code_.CreateBr(top);

    code_.SetInsertPoint(loop.exit);
    if (loop.masked) values_.converge();
    values_.running().set(before);
  }

  /// Goes on only with the lanes where a test of the counter against the end holds.
  void keep_counting(const ir::Instruction& instruction, const OpenLoop& loop,
                     llvm::function_ref<llvm::Value*(llvm::Value*, llvm::Value*)> test) {
    const ir::Value counter = instruction.result;
    const ir::Value end = instruction.operands[1];
    const Lanes& lanes = values_.lanes();
    if (!loop.masked || (lanes.of(counter).uniform() && lanes.of(end).uniform())) {
      code_.require(test(values_.lane(counter), values_.lane(end)), loop.exit);
      return;
    }
    const auto test_vector = [&](unsigned vector) {
      return test(values_.vector(counter, vector), values_.vector(end, vector));
    };
    const Mask going_on = values_.running().get() & Mask(code_, values_.each(test_vector));
    values_.running().set(going_on);
    code_.require(going_on.any(), loop.exit);
  }

  void start_counter(const ir::Instruction& instruction, const OpenLoop& loop, llvm::BasicBlock* top,
                     llvm::SmallVectorImpl<llvm::AllocaInst*>& counter) {
    emit_plain_(instruction);
    const Vectors& begin = values_.held(instruction.operands[0]);
    values_.define(instruction.result, begin);
    keep_counting(instruction, loop, [&](llvm::Value* first, llvm::Value* end) {
      if (instruction.step() < 0) std::swap(first, end);
      return compute(code_, Op::lt, instruction.result.type, {first, end});
    });
    for (llvm::Value* value : begin) counter.push_back(code_.variable(value));
    code_.fall_into(top);
    Vectors current;
    for (llvm::AllocaInst* variable : counter) current.push_back(code_.load(variable));
    values_.define(instruction.result, current);
  }

  void advance_counter(const ir::Instruction& instruction, const OpenLoop& loop,
                       llvm::ArrayRef<llvm::AllocaInst*> counter) {
    const std::int64_t step = instruction.step();
    // A value that overflows is never used then, and LLVM may count in 64 bits, as addresses do.
    const bool is_exact =
        !loop.masked && values_.lanes().of(instruction.result).uniform() && instruction.result.type != ir::Type::u32;
    const auto next = [&](llvm::Value* current) {
      return code_.CreateAdd(current, Code::integer(current, step), "", false, is_exact);
    };
    for (auto [variable, current] : llvm::zip(counter, values_.held(instruction.result))) {
      code_.CreateStore(next(current), variable);
    }
    // The next value may have wrapped, but the distance to the end, which is unsigned, cannot have.
    keep_counting(instruction, loop, [&](llvm::Value* current, llvm::Value* end) {
      if (step == 1 || step == -1) return code_.CreateICmpNE(next(current), end);
      llvm::Value* distance = step > 0 ? code_.CreateSub(end, current) : code_.CreateSub(current, end);
      llvm::Value* stride = Code::integer(current, step);
      return code_.CreateICmpUGT(distance, step > 0 ? stride : code_.CreateNeg(stride));
    });
  }

  Code& code_;
  StepValues& values_;
  llvm::function_ref<void(const ir::Instruction&)> emit_plain_;
};

}  // namespace

void emit_control_flow(Code& code, StepValues& values, const ir::Region& body,
                       llvm::function_ref<void(const ir::Instruction&)> emit_plain) {
  ControlEmitter(code, values, emit_plain).emit(body, {});
}

}  // namespace polykern::cpu
