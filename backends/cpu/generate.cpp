#include "backends/cpu/generate.hpp"

#include <llvm/IR/Module.h>

#include "backends/cpu/code.hpp"
#include "backends/cpu/step.hpp"

namespace polykern::cpu {
namespace {

/// Covers the row from `x_begin` to `x_end`. A wide step that meets a border starts again as a narrow one, which is
/// sound because a cell has no effect but to write its own outputs.
void emit_row(Code& code, const Plan& plan, const ir::Ranges& ranges, Cells cells) {
  const ir::Kernel& kernel = plan.kernel;
  const unsigned lanes = code.target().lanes();
  llvm::AllocaInst* x = code.variable(code.parameter(Parameter::x_begin));
  llvm::BasicBlock* top = code.new_block();
  llvm::BasicBlock* narrow = code.new_block();
  llvm::BasicBlock* done = code.new_block();
  const auto advance = [&](llvm::Value* count) {
    llvm::Value* next = code.CreateNSWAdd(cells.x, count);
    code.CreateStore(next, x);
    code.CreateCondBr(code.CreateICmpSLT(next, code.parameter(Parameter::x_end)), top, done);
  };

  code.fall_into(top);
  cells.x = code.load(x);
  llvm::Value* remaining = code.CreateNSWSub(code.parameter(Parameter::x_end), cells.x);
  bool needs_narrow = true;
  if (plan.vectors != 0) {
    const ir::Lanes interior(kernel, ranges, {.lanes = plan.step, .interior = true});
    const bool divides = kernel.grid[0].fixed() && kernel.grid[0].low % plan.step == 0;
    needs_narrow = !divides || interior.assumes_anything();
    llvm::Value* step = code.getInt32(static_cast<std::uint32_t>(plan.step));
    if (needs_narrow) code.expect(code.CreateICmpSGE(remaining, step), narrow);
    emit_step(code, plan, interior, {.cells = cells, .vectors = plan.vectors, .at_border = narrow});
    advance(step);
  } else {
    code.CreateBr(narrow);
  }

  code.SetInsertPoint(narrow);
  if (needs_narrow) {
    llvm::Value* count = code.CreateBinaryIntrinsic(llvm::Intrinsic::smin, remaining, code.getInt32(lanes));
    emit_step(code, plan, ir::Lanes(kernel, ranges, {.lanes = lanes}), {.cells = cells, .count = count});
    advance(count);
  } else {
    code.CreateUnreachable();
  }
  code.SetInsertPoint(done);
}

}  // namespace

void generate(const Plan& plan, const Target& target, LLVMModuleRef module) {
  Code code(*llvm::unwrap(module), target, entry_name(0));
  const ir::Ranges ranges(plan.kernel);
  const auto size = [&](std::size_t axis) { return code.size(plan.kernel.grid.at(axis), ArgumentLayout::grid(axis)); };
  llvm::Value* height = size(1);
  llvm::Value* first_row = code.parameter(Parameter::row_begin);
  llvm::Value* wide_height = code.CreateZExt(height, code.getInt64Ty());
  llvm::AllocaInst* y = code.variable(code.CreateTrunc(code.CreateURem(first_row, wide_height), code.getInt32Ty()));
  llvm::AllocaInst* z = code.variable(code.CreateTrunc(code.CreateUDiv(first_row, wide_height), code.getInt32Ty()));
  llvm::AllocaInst* failures = code.variable(code.getInt32(0));

  code.repeat(first_row, code.parameter(Parameter::row_end), [&](llvm::Value* row) {
    const Cells cells{.y = code.load(y),
                      .z = code.load(z),
                      .row_start = code.CreateMul(row, code.CreateZExt(size(0), code.getInt64Ty())),
                      .failures = failures};
    emit_row(code, plan, ranges, cells);
    llvm::Value* next = code.CreateAdd(cells.y, code.getInt32(1));
    llvm::Value* wraps = code.CreateICmpEQ(next, height);
    code.CreateStore(code.CreateSelect(wraps, code.getInt32(0), next), y);
    code.CreateStore(code.CreateAdd(cells.z, code.CreateZExt(wraps, code.getInt32Ty())), z);
  });
  // Stores that bypass the cache are not ordered by the ordinary means with which threads hand over.
  if (plan.streams) code.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
  code.CreateRet(code.load(failures));
  code.global(code.getInt64(code.scratch_bytes()), scratch_name(0));
}

}  // namespace polykern::cpu
