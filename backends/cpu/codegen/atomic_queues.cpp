#include "backends/cpu/codegen/atomic_queues.hpp"

#include <algorithm>

#include "backends/cpu/codegen/element_update.hpp"
#include "ir/analysis/changes.hpp"

namespace polykern::cpu {
namespace {

/// Long enough that the end of its loop hardly counts, and short enough to leave the first cache to the input.
constexpr std::int32_t kFullQueue = 256;
constexpr std::size_t kQueueRoom = kFullQueue + 128;
constexpr std::int64_t kUnrolledAtomics = 8;

}  // namespace

AtomicQueues::AtomicQueues(Code& code, const ir::Kernel& kernel) : code_(code) {
  const auto array_of = [&](llvm::Type* type) {
    return ArrayPointer{code.storage(kQueueRoom * Code::bytes_of(type)), type};
  };
  for (const ir::ChangedInput& change : ir::changes_of(kernel)) {
    if (!change.accumulation) continue;
    const ir::Instruction& first = *change.atomics.front();
    Queue& queue = queues_[change.input] = {.what = *change.accumulation,
                                            .element = kernel.inputs[change.input].element,
                                            .length = code.variable(code.getInt64(0)),
                                            .offsets = array_of(code.type_of(first.operands[0].type))};
    const ir::Instruction& value = *ir::definitions(kernel)[first.operands.back().id];
    const auto has_value = [&](const ir::Instruction* other) { return other->operands.back() == value.result; };
    if (value.op == ir::Op::constant && std::ranges::all_of(change.atomics, has_value)) {
      queue.constant = code.CreateTrunc(code.constant(value.constant()), code.type_of(queue.element));
    } else {
      queue.values = array_of(code.type_of(queue.element));
    }
  }
}

void AtomicQueues::add(std::uint32_t input, const Vectors& offsets, const Vectors& values, llvm::Value* wanted,
                       llvm::Value* all) {
  const Queue& queue = queues_.at(input);
  llvm::SmallVector<ArrayPointer, 2> arrays{queue.offsets};
  if (queue.constant == nullptr) arrays.push_back(queue.values);
  llvm::Value* start = code_.load(queue.length);
  const auto after_start = [&](std::size_t lanes) { return code_.CreateAdd(start, code_.getInt64(lanes)); };
  for (const ArrayPointer& array : arrays) {
    for (std::size_t lanes = 0; llvm::Value * vector : &array == arrays.begin() ? offsets : values) {
      code_.CreateAlignedStore(vector, entry_of(code_, array, after_start(lanes)), llvm::Align());
      lanes += code_.isa().lanes();
    }
  }
  const auto keep = [&](llvm::Value* lane) {
    llvm::Value* end = code_.load(queue.length);
    for (const ArrayPointer& array : arrays) {
      code_.CreateStore(code_.CreateLoad(array.element, entry_of(code_, array, code_.CreateAdd(start, lane))),
                        entry_of(code_, array, end));
    }
    code_.CreateStore(code_.CreateAdd(end, code_.getInt64(1)), queue.length);
  };
  code_.branch(
      all, [&] { code_.CreateStore(after_start(offsets.size() * code_.isa().lanes()), queue.length); },
      [&] { for_each_lane(code_, wanted, keep); });
  empty(input, kFullQueue);
}

void AtomicQueues::finish() {
  for (const auto& [input, queue] : queues_) empty(input, 1);
}

void AtomicQueues::empty(std::uint32_t input, std::int32_t from_length) {
  const Queue& queue = queues_.at(input);
  llvm::Value* length = code_.load(queue.length);
  ElementUpdate update(code_, queue.what, queue.element);
  const auto run = [&](llvm::Value* nth, auto change) {
    const auto queued = [&](const ArrayPointer& array) {
      return code_.CreateLoad(array.element, entry_of(code_, array, nth));
    };
    llvm::Value* address =
        code_.CreateGEP(code_.type_of(queue.element), code_.input_address(input), queued(queue.offsets));
    (update.*change)(address, {queue.constant != nullptr ? queue.constant : queued(queue.values)});
  };
  const auto run_between = [&](llvm::Value* begin, llvm::Value* end, std::int64_t unroll, auto change) {
    const auto run_several = [&](llvm::Value* first) {
      for (std::int64_t later = 0; later < unroll; ++later)
        run(code_.CreateAdd(first, Code::integer(first, later)), change);
    };
    code_.branch(code_.CreateICmpSLT(begin, end), [&] { code_.repeat(begin, end, run_several, unroll); }, [] {});
  };
  llvm::BasicBlock* done = code_.new_block();
  code_.require(code_.CreateICmpSGE(length, Code::integer(length, from_length)), done);
  code_.CreateStore(Code::integer(length, 0), queue.length);
  llvm::Value* unrolled = code_.CreateAnd(length, Code::integer(length, -kUnrolledAtomics));
  const auto run_plainly = [&] {
    run_between(Code::integer(length, 0), unrolled, kUnrolledAtomics, &ElementUpdate::plain);
    run_between(unrolled, length, 1, &ElementUpdate::plain);
  };
  code_.branch(is_exclusive(code_, input), run_plainly,
               [&] { run_between(Code::integer(length, 0), length, 1, &ElementUpdate::locked); });
  code_.fall_into(done);
}

}  // namespace polykern::cpu
