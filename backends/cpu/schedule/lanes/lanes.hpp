// How values differ between cells that are neighbours along x, and where their control flow can part.
//
//   %0 = cell x              linear, stride 1
//   %1 = cell y              uniform
//   %2 = mul %0, 4           linear, stride 4
//   %3 = min %0, %1          likely, stride 1; in the interior it is linear, by assumption
//   %4 = fetch in0, %3, ..   varying
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <unordered_set>
#include <vector>

#include "backends/cpu/schedule/lanes/slot_scopes.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

struct LanePattern {
  enum class Kind : std::uint8_t {
    linear,  ///< Each lane holds `stride` more than the one before, in wrapping arithmetic.
    likely,  ///< So it is in most groups of lanes, but one has to look.
    varying,
  };

  Kind kind = Kind::linear;
  std::int64_t stride = 0;

  [[nodiscard]] bool linear() const { return kind == Kind::linear; }
  [[nodiscard]] bool uniform() const { return linear() && stride == 0; }
  bool operator==(const LanePattern&) const = default;
};

/// The labels of loops that count from 0 to the lanes of a vector, and whose iterations run side by side. Such a loop
/// has no jump of its own, and no variable that is used outside it. It stores to an array only at its top level, and at
/// consecutive indices.
using LaneLoops = std::set<ir::Label>;

struct LaneGroup {
  std::int64_t lanes = 1;  ///< At most 128.
  /// Assumes that the group straddles no border: that a clamp does not bite, an index does not wrap, and a test of x
  /// comes out the same in all lanes. Whoever runs the kernel checks each assumption, and needs another way to run
  /// a group where one fails. A cell cannot start again once it has changed an input, so nothing is assumed after that.
  bool interior = false;
  /// If given, all lanes hold one cell, and only the iterations of these loops differ between them.
  const LaneLoops* lane_loops = nullptr;
};

/// The analysis of a structured kernel whose lanes run in step, skipping whatever none of them would run.
/// `kernel` and `ranges` must outlive it.
class Lanes {
 public:
  Lanes(const ir::Kernel& kernel, const ir::Ranges& ranges, LaneGroup group);

  [[nodiscard]] const ir::Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const ir::Ranges& ranges() const { return ranges_; }
  [[nodiscard]] const ir::Instruction& definition(ir::Value value) const { return *definitions_[value.id]; }

  [[nodiscard]] bool holds_one_cell() const { return group_.lane_loops != nullptr; }
  [[nodiscard]] bool is_lane_loop(const ir::Instruction& loop) const {
    return holds_one_cell() && loop.op == ir::Op::for_ && group_.lane_loops->contains(loop.label());
  }

  [[nodiscard]] LanePattern of(ir::Value value) const { return values_[value.id]; }
  /// An array is never linear with a stride.
  [[nodiscard]] LanePattern of_slot(std::uint32_t slot) const { return slots_[slot].value_or(LanePattern{}); }
  /// Whether a linear value passes the end of its type between the first lane and the last in some group.
  [[nodiscard]] bool may_wrap(ir::Value value) const;

  /// Whether the instruction's pattern is an assumption. It holds if no operand wraps and, but for a `for_`, the
  /// results in the first and last lanes fit it. For `eq` and `ne`, the operands must not meet in between either.
  [[nodiscard]] bool assumes(const ir::Instruction& instruction) const { return assumed_.contains(&instruction); }
  [[nodiscard]] bool assumes_anything() const { return !assumed_.empty(); }

  /// Whether lanes can take different arms of an `if_`, or different iterations of a loop.
  [[nodiscard]] bool diverges(const ir::Instruction& control) const { return divergent_.contains(&control); }
  /// Whether a store must spare the lanes that are not running it, because they may yet load the slot.
  [[nodiscard]] bool masked(const ir::Instruction& store) const;

 private:
  void visit(const ir::Region& region, const ir::Instruction* loop, bool in_divergent_branch);
  void visit_counted_loop(const ir::Instruction& loop);
  void visit_store(const ir::Instruction& store);
  void mark(std::unordered_set<const ir::Instruction*>& set, const ir::Instruction& instruction);
  LanePattern pattern_of(const ir::Instruction& instruction);
  LanePattern computed(const ir::Instruction& instruction);
  [[nodiscard]] std::optional<LanePattern> affine(const ir::Instruction& instruction) const;
  [[nodiscard]] std::optional<std::int64_t> stride_between_borders(const ir::Instruction& instruction) const;
  [[nodiscard]] std::optional<std::int64_t> constant_of(ir::Value value) const;

  const ir::Kernel& kernel_;
  const ir::Ranges& ranges_;
  LaneGroup group_;
  std::vector<const ir::Instruction*> definitions_;
  SlotScopes scopes_;
  std::vector<bool> worth_assuming_;
  std::vector<LanePattern> values_;
  std::vector<std::optional<LanePattern>> slots_;
  std::unordered_set<const ir::Instruction*> assumed_;
  std::unordered_set<const ir::Instruction*> divergent_;
  std::unordered_set<const ir::Instruction*> rejoining_;  ///< Loops with a `continue_` that only some lanes take.
  bool in_lane_loop_ = false;
  bool may_assume_ = false;
  bool changed_ = false;
};

}  // namespace polykern::cpu
