#include "backends/gpu/fusion/broadcast_reads.hpp"

#include <algorithm>
#include <map>

#include "backends/gpu/schedule/passes/tiling.hpp"
#include "ir/analysis/recomputable.hpp"
#include "ir/transform/recompute.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr std::uint32_t kChunkIterations = 32;

class Broadcaster : public Coarsener {
 public:
  Broadcaster(const Kernel& kernel, Builder& builder, const Tiling& tiling, std::uint32_t room)
      : Coarsener(kernel, builder, tiling.cells()), tiling_(tiling), room_(room) {}

 protected:
  void jam(const Instruction& instruction, const Members& members) override {
    if (const auto column = columns_.find(&instruction); column != columns_.end()) {
      const Value value = load_shared(slot_, row_ + column->second);
      for (const std::size_t cell : members) replace(cell, instruction.result, value);
    } else if (!stage(instruction, members)) {
      Coarsener::jam(instruction, members);
    }
  }

 private:
  using Slices = std::vector<std::vector<const Instruction*>>;

  /// What leads to each read that can be staged. They have one type.
  [[nodiscard]] Slices shared_reads(const Instruction& loop) const {
    const Recomputable recomputable(source(), &loop);
    Slices slices;
    for (const Instruction* read : reads_in(loop.regions[0])) {
      std::vector<const Instruction*> slice = recomputable.slice(read->result);
      const bool alike = slices.empty() || slices[0].back()->result.type == read->result.type;
      if (alike && !slice.empty() && (patterns().axes(read->result) & kAlongX) == 0) slices.push_back(std::move(slice));
    }
    return slices;
  }

  /// Says whether the instruction is a loop that it has written.
  bool stage(const Instruction& loop, const Members& members) {
    if (loop.op != Op::for_ || patterns().parent(loop) != nullptr || !runs_straight(loop) ||
        (patterns().flow(loop) & kAlongX) != 0) {
      return false;
    }
    const Slices slices = shared_reads(loop);
    if (slices.empty()) return false;
    // An odd number of wide accesses puts neighbouring rows in different banks.
    const std::uint32_t pitch = 4 * ((static_cast<std::uint32_t>(slices.size()) + 3) / 4 | 1U);
    const Type type = slices[0].back()->result.type;
    const std::uint32_t row_bytes = pitch * static_cast<std::uint32_t>(size_of(type));
    const std::uint32_t rows = std::min({kChunkIterations, builder().outline().group.invocations, room_ / row_bytes});
    if (rows == 0) return false;
    room_ -= rows * row_bytes;
    slot_ = builder().add_slot({.type = type, .length = rows * pitch, .shared = true});
    for (std::uint32_t column = 0; const auto& slice : slices) columns_[slice.back()] = column++;

    const Iterations iterations(builder(), mapped(0, loop.operands[0]), mapped(0, loop.operands[1]), loop.step());
    const Term count = iterations.count();
    const Term self = invocation(builder());
    repeat(count / rows + lesser(count % rows, 1), [&](Term chunk, Label) {
      const Term first = chunk * rows;
      const Term length = (count % rows).known() == 0 ? count.like(rows) : lesser(count - first, rows);
      builder().barrier();
      builder().if_((self < length).value, [&] { fill(loop, slices, iterations.counter(first + self), self * pitch); });
      builder().barrier();
      repeat(length, [&](Term nth, Label) {
        row_ = nth * pitch;
        for (const std::size_t cell : members) replace(cell, loop.result, iterations.counter(first + nth));
        jam_region(loop.regions[0], members);
      });
    });
    return true;
  }

  void fill(const Instruction& loop, const Slices& slices, Value counter, Term row) {
    const auto substitute = [&](const Instruction& maker) {
      if (maker.op == Op::cell) return tiling_.coordinate(maker.axis(), tiling_.position(maker.axis(), 0));
      return &maker == &loop ? counter : Value{};
    };
    for (std::uint32_t column = 0; const auto& slice : slices)
      store_shared(slot_, row + column++, recompute(builder(), slice, substitute));
  }

  const Tiling& tiling_;
  std::uint32_t room_;
  std::uint32_t slot_ = 0;
  std::map<const Instruction*, std::uint32_t> columns_;  ///< Of the reads that are staged.
  Term row_;                                             ///< Where the current iteration's start.
};

}  // namespace

Kernel broadcast_reads(const Kernel& kernel, const Schedule& schedule, const DeviceModel& device) {
  Builder builder(kernel);
  builder.outline().slots.clear();
  builder.outline().group = {schedule.invocations(), schedule.tile()};
  const Tiling tiling(builder, schedule);
  Broadcaster broadcaster(kernel, builder, tiling, device.shared_bytes);
  broadcaster.put(broadcaster.compute());
  return promote_slots(std::move(builder).finish());
}

}  // namespace polykern::gpu
