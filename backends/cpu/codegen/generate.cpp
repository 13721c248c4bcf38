#include "backends/cpu/codegen/generate.hpp"

#include <llvm/IR/Module.h>

#include <numeric>

#include "backends/cpu/codegen/code.hpp"
#include "backends/cpu/codegen/memory.hpp"
#include "backends/cpu/codegen/step.hpp"
#include "backends/cpu/schedule/lanes/passes.hpp"
#include "ir/atomics.hpp"

namespace polykern::cpu {
namespace {

/// Narrow steps store the ends of a streamed row as usual. If their lines were missing, all later stores would wait.
void prefetch_ends(Code& code, const LoopNest& nest, StepPosition cells) {
  const auto fetch_cell = [&](llvm::Value* x) {
    cells.x = x;
    for (std::size_t index = 0; const ir::Output& output : nest.kernel.outputs) {
      llvm::Type* cell = llvm::ArrayType::get(code.type_of(output.element), output.components());
      llvm::Value* start = code.argument(ArgumentLayout(nest.kernel).output_address(index++), code.getPtrTy());
      prefetch(code, code.CreateGEP(cell, start, cell_index(code, nest, cells)));
    }
  };
  for (std::int32_t back = 1; back <= nest.step + 1; back += kCellsInLine)
    fetch_cell(code.CreateSub(code.parameter(Parameter::x_end), code.getInt32(static_cast<std::uint32_t>(back))));
  cells.y = code.CreateAdd(cells.y, code.getInt32(1));
  fetch_cell(code.parameter(Parameter::x_begin));
}

/// Tries a wide step with 32-bit integers in place of 64, and then calls `leave`. If that fails, the code that follows
/// runs, and the routine's later steps do not try again.
void try_in_32_bits(Code& code, const ir::Kernel& exact, LaneGroup group, const LoopNest& nest, VectorStep step,
                    llvm::function_ref<void()> leave) {
  const std::optional<ir::Kernel> kernel = assume_small_integers(exact);
  if (!kernel) return;
  const ir::Ranges ranges(*kernel);
  const Lanes lanes(*kernel, ranges, group);
  if (!step.permutations.empty()) step.permutations = find_permutations(lanes, code.isa().lanes());
  step.at_border = code.new_block();
  step.at_overflow = code.new_block();
  code.expect(code.load(step.cells.is_small), step.at_border);
  emit_step(code, nest, lanes, step);
  leave();
  code.SetInsertPoint(step.at_overflow);
  code.CreateStore(code.getFalse(), step.cells.is_small);
  code.fall_into(step.at_border);
}

/// Covers the row from `x_begin` to `x_end`. A wide step that meets a border starts again as a narrow one, which is
/// sound because it has changed no input by then.
void emit_row(Code& code, const LoopNest& nest, const ir::Ranges& ranges, StepPosition cells) {
  const ir::Kernel& kernel = nest.kernel;
  const unsigned lanes = code.isa().lanes();
  llvm::Value* streams = code.CreateIsNotNull(code.size(nest.streams, ArgumentLayout::streams()));
  llvm::AllocaInst* x = code.variable(code.parameter(Parameter::x_begin));
  llvm::BasicBlock* top = code.new_block();
  llvm::BasicBlock* narrow = code.new_block();
  llvm::BasicBlock* done = code.new_block();
  const auto advance = [&](llvm::Value* count) {
    llvm::Value* next = code.CreateNSWAdd(cells.x, count);
    code.CreateStore(next, x);
    code.CreateCondBr(code.CreateICmpSLT(next, code.parameter(Parameter::x_end)), top, done);
  };
  // Streamed stores must be aligned, and are slow unless they fill a line. Narrow steps lead up to such a place.
  const auto past_multiple = [&](std::int64_t cells_apart) {
    llvm::Value* index = code.CreateTrunc(cell_index(code, nest, cells), code.getInt32Ty());
    return code.CreateSelect(streams, code.CreateAnd(index, static_cast<std::uint64_t>(cells_apart - 1)),
                             code.getInt32(0));
  };

  // The stretch that wide steps keep to.
  Vectors inside{code.getInt32(0), code.parameter(Parameter::x_end)};
  if (nest.interior) {
    inside = emit_scalars(code, nest.interior->bounds, cells);
    inside[1] = code.CreateBinaryIntrinsic(llvm::Intrinsic::smin, inside[1], code.parameter(Parameter::x_end));
  }

  if (nest.streams.high > 0 && (nest.ragged || nest.has_borders))
    code.branch(streams, [&] { prefetch_ends(code, nest, cells); }, [] {});
  code.fall_into(top);
  cells.x = code.load(x);
  bool needs_narrow = true;
  if (nest.vectors != 0) {
    // A row of one step has no interior: each of its borders would send the step back to the start.
    const ir::Kernel& wide = nest.interior ? nest.interior->cells : kernel;
    const ir::Ranges wide_ranges = nest.interior ? ir::Ranges(wide) : ranges;
    const LaneGroup group{.lanes = nest.step, .interior = kernel.grid[0].high > nest.step};
    const Lanes interior(wide, wide_ranges, group);
    const VectorStep whole{cells, nest.vectors, nullptr, narrow, streams, find_permutations(interior, lanes)};
    needs_narrow = nest.ragged || nest.interior || interior.assumes_anything();
    llvm::Value* step = code.getInt32(static_cast<std::uint32_t>(nest.step));
    if (needs_narrow) {
      code.expect(code.CreateICmpSLE(cells.x, code.CreateNSWSub(inside[1], step)), narrow);
      if (nest.interior) code.expect(code.CreateICmpSGE(cells.x, inside[0]), narrow);
      if (!whole.permutations.empty()) code.expect(code.CreateIsNull(code.CreateAnd(cells.x, lanes - 1)), narrow);
      code.expect(code.CreateIsNull(past_multiple(std::gcd(kCellsInLine, nest.step))), narrow);
    }
    try_in_32_bits(code, wide, group, nest, whole, [&] { advance(step); });
    emit_step(code, nest, interior, whole);
    advance(step);
  } else {
    code.CreateBr(narrow);
  }

  code.SetInsertPoint(narrow);
  if (needs_narrow && nest.whole_vectors) {
    llvm::Value* last = code.CreateNSWSub(code.parameter(Parameter::x_end), code.getInt32(lanes));
    cells.x = code.CreateBinaryIntrinsic(llvm::Intrinsic::smin, cells.x, last);
    emit_step(code, nest, Lanes(kernel, ranges, {.lanes = lanes}), {.cells = cells, .streams = code.getFalse()});
    advance(code.getInt32(lanes));
  } else if (needs_narrow) {
    llvm::Value* remaining = code.CreateNSWSub(code.parameter(Parameter::x_end), cells.x);
    llvm::Value* room = code.CreateSub(code.getInt32(lanes), past_multiple(lanes));
    llvm::Value* count = code.CreateBinaryIntrinsic(llvm::Intrinsic::smin, remaining, room);
    emit_step(code, nest, Lanes(kernel, ranges, {.lanes = lanes}),
              {.cells = cells, .count = count, .streams = code.getFalse()});
    advance(count);
  } else {
    code.CreateUnreachable();
  }
  code.SetInsertPoint(done);
}

/// Covers the row one cell at a time.
void emit_cells(Code& code, const LoopNest& nest, const ir::Ranges& ranges, StepPosition cells) {
  const Lanes lanes(nest.kernel, ranges, {.lanes = code.isa().lanes(), .lane_loops = &*nest.lane_loops});
  code.repeat(code.parameter(Parameter::x_begin), code.parameter(Parameter::x_end), [&](llvm::Value* x) {
    cells.x = x;
    emit_step(code, nest, lanes, {.cells = cells, .streams = code.getFalse()});
  });
}

/// The place and the count are constants, so most of the tests of borders and lanes fold away.
void emit_single_step(Code& code, const LoopNest& nest, const ir::Ranges& ranges, StepPosition cells) {
  const unsigned lanes = code.isa().lanes();
  const auto width = static_cast<std::uint32_t>(nest.kernel.grid[0].high);
  cells.x = cells.y = cells.z = code.getInt32(0);
  emit_step(code, nest, Lanes(nest.kernel, ranges, {.lanes = lanes}),
            {.cells = cells, .count = width < lanes ? code.getInt32(width) : nullptr, .streams = code.getFalse()});
}

void emit_routine(llvm::Module& module, const InstructionSet& isa, const LoopNest& nest, std::size_t index) {
  Code code(module, isa, entry_name(index));
  code.set_changes_fetched(ir::reads_changed_input(nest.kernel));
  const ir::Ranges ranges(nest.kernel);
  AtomicQueues queues(code, nest.kernel);
  llvm::AllocaInst* failures = code.variable(code.getInt32(0));
  llvm::Value* kept_cursor = nest.lines_ahead > 0 ? read_ahead_word(code, ReadAheadLayout::kCursor) : nullptr;
  llvm::AllocaInst* cursor =
      kept_cursor != nullptr ? code.variable(code.CreateLoad(code.getInt64Ty(), kept_cursor)) : nullptr;
  llvm::AllocaInst* is_small = code.variable(code.getTrue());
  StepPosition cells{.z = code.parameter(Parameter::z),
                     .failures = failures,
                     .cursor = cursor,
                     .queues = &queues,
                     .is_small = is_small};
  const auto row = [&](llvm::Value* y) {
    cells.y = y;
    nest.lane_loops ? emit_cells(code, nest, ranges, cells) : emit_row(code, nest, ranges, cells);
  };
  if (nest.single_step) {
    emit_single_step(code, nest, ranges, cells);
  } else {
    code.repeat(code.parameter(Parameter::y_begin), code.parameter(Parameter::y_end), row, nest.rows);
  }
  if (cursor != nullptr) code.CreateStore(code.load(cursor), kept_cursor);
  queues.finish();
  code.CreateRet(code.load(failures));
  code.global(code.getInt64(code.scratch_bytes()), scratch_name(index));
}

}  // namespace

void generate(const std::vector<LaunchPlan>& plans, const InstructionSet& isa, LLVMModuleRef module) {
  for (std::size_t index = 0; const LaunchPlan& plan : plans) {
    for (const LoopNest& nest : plan.nests) emit_routine(*llvm::unwrap(module), isa, nest, index++);
  }
}

}  // namespace polykern::cpu
