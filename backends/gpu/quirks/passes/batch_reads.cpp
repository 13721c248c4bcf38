// llvmpipe makes each read of a buffer a loop over the lanes, and each compute shader a coroutine. The time that LLVM
// 15 takes to split a coroutine grows with the cube of its blocks, so 1,000 reads take minutes. Here the reads whose
// offsets are ready share one loop. An array's element at a constant index costs no block.
//
//   %2 = fetch in0, %0, true              store $0[0], %0;  store $0[1], %1; ...
//   %3 = fetch in0, %1, true      =>      for %k = 0, (add %zero, 64) { store $1[%k], (fetch in0, (load $0[%k]), true)
//   }
//   ...                                   %2 = load $1[0];  %3 = load $1[1]; ...
#include "backends/gpu/quirks/passes/passes.hpp"

#include <algorithm>
#include <map>

#include "backends/gpu/quirks/passes/opaque_zero.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// Below this many, the loops cost as much time as they save.
constexpr std::size_t kManyReads = 400;
constexpr std::size_t kLeastBatch = 8;
constexpr std::uint32_t kLargestBatch = 64;

class ReadBatcher : public OpaqueZero {
 public:
  explicit ReadBatcher(const Kernel& kernel) : OpaqueZero(kernel), is_pending_(kernel.value_count) {}

 protected:
  // A read's validity may rest on an earlier exit, so none passes an instruction that steers control.
  void rewrite_region(const Region& region) override {
    Instructions straight;
    std::size_t reads = 0;
    const auto flush = [&] {
      while (!straight.empty()) straight = write_ready(straight);
      reads = 0;
    };
    for (const Instruction& instruction : region) {
      if (info(instruction.op).effect == Effect::control) {
        flush();
        copy(instruction);
        continue;
      }
      straight.push_back(&instruction);
      if (instruction.result) is_pending_[instruction.result.id] = true;
      if (instruction.op == Op::fetch && ++reads == kLargestBatch) flush();
    }
    flush();
  }

 private:
  using Instructions = std::vector<const Instruction*>;

  /// Writes what needs no further read, then the reads that this makes ready, and gives the rest. Effects keep their
  /// order.
  Instructions write_ready(const Instructions& instructions) {
    Instructions later;
    std::map<std::uint32_t, Instructions> reads;
    bool effect_waits = false;
    for (const Instruction* instruction : instructions) {
      const bool pure = info(instruction->op).effect == Effect::pure;
      if ((effect_waits && !pure) ||
          std::ranges::any_of(instruction->operands, [&](Value operand) { return is_pending_[operand.id]; })) {
        effect_waits = effect_waits || !pure;
        later.push_back(instruction);
      } else if (instruction->op == Op::fetch) {
        reads[instruction->input()].push_back(instruction);
      } else {
        write(*instruction);
      }
    }
    for (const auto& [input, batch] : reads) write_batch(batch);
    return later;
  }

  void write(const Instruction& instruction) {
    copy(instruction);
    if (instruction.result) is_pending_[instruction.result.id] = false;
  }

  // A read that is not valid takes the first element, which even an empty buffer has room for.
  void write_batch(const Instructions& reads) {
    if (reads.size() < kLeastBatch) {
      for (const Instruction* read : reads) write(*read);
      return;
    }
    const auto if_valid = [&](const Instruction& read, Value value) {
      return select(term(builder(), mapped(read.operands[1])), term(builder(), value), 0).value;
    };
    const std::uint32_t offsets = builder().add_slot({.type = Type::i32, .length = kLargestBatch});
    const std::uint32_t elements = builder().add_slot({.type = reads[0]->result.type, .length = kLargestBatch});
    std::int32_t count = 0;
    for (const Instruction* read : reads)
      builder().store(offsets, builder().i32(count++), if_valid(*read, mapped(read->operands[0])), Indices::in_range);
    // The driver would unroll a loop of known length.
    builder().for_(builder().i32(0), opaque(builder().i32(count)), 1, [&](Value index, Label) {
      const Value offset = builder().load(offsets, index, Indices::in_range);
      builder().store(elements, index, builder().fetch(reads[0]->input(), offset, builder().boolean(true)),
                      Indices::in_range);
    });
    for (std::int32_t index = 0; const Instruction* read : reads) {
      replace(read->result, if_valid(*read, builder().load(elements, builder().i32(index++), Indices::in_range)));
      is_pending_[read->result.id] = false;
    }
  }

  std::vector<bool> is_pending_;  ///< By the source's values: those that are met but not yet written.
};

}  // namespace

Kernel batch_reads(const Kernel& kernel) {
  std::size_t reads = 0;
  walk(kernel.body, [&](const Instruction& instruction) { reads += instruction.op == Op::fetch ? 1U : 0U; });
  return reads > kManyReads ? ReadBatcher(kernel).run() : kernel;
}

}  // namespace polykern::gpu
