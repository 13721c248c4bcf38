#include "ir/js/numbers/growth.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <utility>

namespace polykern::ir::js {
namespace {

constexpr int kMaxRounds = 4;
/// From here on a bound on a loop's turns comes from a type, and says nothing of the data.
constexpr double kEndlessTurns = 0x1p30;
/// A counter needs 2^23 turns of such steps to leave 32 bits.
constexpr double kMaxCounterStep = 256;
/// For a step that is not a constant, as in `count += inside ? 1 : 0`.
constexpr double kMaxVaryingStep = 2;
constexpr int kMaxChain = 400;

Interval combine(Op op, const Interval& a, const Interval& b) { return transfer(op, Type::number, std::array{a, b}); }

/// Where each slot is stored to, and for one that is carried round a loop, which loop.
struct SlotUse {
  std::vector<const Instruction*> stores;
  const Instruction* entry = nullptr;  ///< The store before the loop.
  const Instruction* loop = nullptr;
  bool loaded = false;
  bool carried = false;
};

class Growth {
 public:
  explicit Growth(const Kernel& draft)
      : draft_(draft), makers_(definitions(draft)), uses_(draft.slots.size()), ranges_(draft, hints_) {
    survey(draft.body, nullptr);
    for (const Slot& slot : draft.slots) hints_.slot_limits.push_back(Interval::any(slot.type));
  }

  Ranges run() && {
    bound_sums();
    if (assume_counters()) {
      analyse();
      bound_sums();
    }
    return std::move(ranges_);
  }

 private:
  void survey(const Region& region, const Instruction* owner) {
    for (const Instruction& instruction : region) {
      if (instruction.op == Op::store) {
        SlotUse& use = uses_[instruction.target];
        use.stores.push_back(&instruction);
        use.carried = use.loaded;
      } else if (instruction.op == Op::load && !std::exchange(uses_[instruction.target].loaded, true)) {
        SlotUse& use = uses_[instruction.target];
        if (owner != nullptr && owner->op == Op::loop && instruction.operands.empty() && use.stores.size() == 1) {
          use.loop = owner;
          use.entry = use.stores.front();
          carried_by_[owner].push_back(instruction.target);
        }
      }
      for (const Region& nested : instruction.regions) survey(nested, &instruction);
    }
  }

  void analyse() {
    ranges_ = Ranges(draft_, hints_);
    steps_.clear();
  }

  [[nodiscard]] bool is_too_large(std::uint32_t slot) const {
    const Interval& interval = ranges_.interval_of_slot(slot);
    return draft_.slots[slot].type == Type::number && uses_[slot].carried && !interval.fraction &&
           !interval.fits(Type::i32);
  }

  bool limit(std::uint32_t slot, const Interval& bounds) {
    const Interval& known = ranges_.interval_of_slot(slot);
    Interval& limits = hints_.slot_limits[slot];
    limits = Interval::between(std::max(limits.low, bounds.low), std::min(limits.high, bounds.high));
    return bounds.low > known.low || bounds.high < known.high;
  }

  void bound_sums() {
    for (int round = 0; round < kMaxRounds; ++round) {
      bool tighter = false;
      for (std::uint32_t slot = 0; slot < uses_.size(); ++slot) {
        const SlotUse& use = uses_[slot];
        if (use.loop == nullptr || !use.carried || ranges_.interval_of_slot(slot).fraction) continue;
        const auto drift = total_drift(slot);
        const Interval start = ranges_.interval_at(*use.entry, 0);
        if (drift && start.has_finite()) tighter = limit(slot, combine(Op::add, start, *drift)) || tighter;
      }
      if (!tighter) return;
      analyse();
    }
  }

  /// How far a slot may move over all turns of its loop.
  std::optional<Interval> total_drift(std::uint32_t slot) {
    const auto step = step_of(slot);
    if (!step) return std::nullopt;
    return combine(Op::mul, hull(*step, Interval::between(0, 0)), Interval::between(0, turns_of(*uses_[slot].loop)));
  }

  /// A loop cannot turn more often than any of its variables that always moves one way has room for.
  double turns_of(const Instruction& loop) {
    double turns = kUnbounded;
    for (const std::uint32_t slot : carried_by_[&loop]) {
      const Interval& interval = ranges_.interval_of_slot(slot);
      if (draft_.slots[slot].type != Type::number || interval.non_finite || !interval.has_finite()) continue;
      const auto step = step_of(slot);
      if (!step || (step->low < 1 && step->high > -1)) continue;
      turns = std::min(
          turns, std::floor((interval.high - interval.low) / std::min(std::abs(step->low), std::abs(step->high))));
    }
    return turns;
  }

  /// What one turn adds to a slot, if that is all that happens to it.
  std::optional<Interval> step_of(std::uint32_t slot) {
    if (const auto known = steps_.find(slot); known != steps_.end()) return known->second;
    steps_[slot] = std::nullopt;
    if (!uses_[slot].carried || draft_.slots[slot].type != Type::number) return std::nullopt;
    Offsets offsets;
    const std::span stores = uses_[slot].stores;
    const auto step = offset_of_all(stores.subspan(1), slot, offsets, 0);
    return steps_[slot] = step && step->has_finite() && !step->fraction ? step : std::nullopt;
  }

  using Offsets = std::map<std::uint32_t, std::optional<Interval>>;

  std::optional<Interval> offset_of_all(std::span<const Instruction* const> stores, std::uint32_t base, Offsets& known,
                                        int depth) {
    Interval all;
    for (const Instruction* store : stores) {
      const auto offset = offset_of(store->operands[0], base, known, depth);
      if (!offset) return std::nullopt;
      all = hull(all, *offset);
    }
    return all;
  }

  /// `value` less what the slot `base` held at the top of this turn.
  std::optional<Interval> offset_of(Value value, std::uint32_t base, Offsets& known, int depth) {
    if (const auto found = known.find(value.id); found != known.end()) return found->second;
    known[value.id] = std::nullopt;
    if (depth > kMaxChain) return std::nullopt;
    return known[value.id] = offset_through(*makers_[value.id], base, known, depth + 1);
  }

  std::optional<Interval> offset_through(const Instruction& maker, std::uint32_t base, Offsets& known, int depth) {
    const auto operand = [&](std::size_t index) { return offset_of(maker.operands[index], base, known, depth); };
    if (maker.op == Op::add || maker.op == Op::sub) {
      if (const auto left = operand(0)) return combine(maker.op, *left, ranges_.interval_at(maker, 1));
      const auto right = maker.op == Op::add ? operand(1) : std::nullopt;
      return right ? std::optional(combine(Op::add, *right, ranges_.interval_at(maker, 0))) : std::nullopt;
    }
    if (maker.op != Op::load || !maker.operands.empty()) return std::nullopt;
    if (maker.target == base) return Interval::between(0, 0);
    const SlotUse& use = uses_[maker.target];
    if (!use.carried) return offset_of_all(use.stores, base, known, depth);
    const auto start = use.loop != nullptr ? offset_of(use.entry->operands[0], base, known, depth) : std::nullopt;
    const auto drift = start ? total_drift(maker.target) : std::nullopt;
    return start && drift ? std::optional(combine(Op::add, *start, *drift)) : std::nullopt;
  }

  bool assume_counters() {
    bool assumed = false;
    for (std::uint32_t slot = 0; slot < uses_.size(); ++slot) {
      if (!is_too_large(slot)) continue;
      const bool endless = uses_[slot].loop != nullptr && step_of(slot) && turns_of(*uses_[slot].loop) >= kEndlessTurns;
      if (!endless && std::isfinite(ranges_.interval_of_slot(slot).magnitude())) continue;
      const auto starts = counter_starts(slot);
      // One that is known to start near the limit would soon pass it.
      if (!starts || starts->low > kEndlessTurns || starts->high < -kEndlessTurns) continue;
      const Type type = starts->fits(Type::i32) ? Type::i32 : Type::u32;
      // Zero is the end of a u32, and counters pass it all the time.
      if (type == Type::u32 && ranges_.interval_of_slot(slot).low < 0) continue;
      if (starts->fits(type)) assumed = limit(slot, Interval::any(type)) || assumed;
    }
    return assumed;
  }

  /// If only counting steps ever change a slot, the values that it counts from.
  [[nodiscard]] std::optional<Interval> counter_starts(std::uint32_t slot) const {
    Interval starts;
    std::vector<bool> seen(draft_.value_count);
    std::vector<std::pair<const Instruction*, std::size_t>> pending;
    const auto add_stores = [&](std::uint32_t target) {
      for (const Instruction* store : uses_[target].stores) pending.emplace_back(store, store->operands.size() - 1);
    };
    for (add_stores(slot); !pending.empty();) {
      const auto [user, index] = pending.back();
      pending.pop_back();
      const Value value = user->operands[index];
      if (seen[value.id]) continue;
      seen[value.id] = true;
      const Instruction& maker = *makers_[value.id];
      const Interval& interval = ranges_.interval_of(value);
      const bool derived = !interval.fits(Type::i32);
      if (derived && maker.op == Op::load && draft_.slots[maker.target].table.empty()) {
        add_stores(maker.target);
      } else if (derived && (maker.op == Op::add || maker.op == Op::sub) && is_counting_step(maker, 1)) {
        pending.emplace_back(&maker, 0);
      } else if (derived && maker.op == Op::add && is_counting_step(maker, 0)) {
        pending.emplace_back(&maker, 1);
      } else if (derived && (maker.op == Op::min || maker.op == Op::max || maker.op == Op::select)) {
        pending.emplace_back(&maker, maker.operands.size() - 1);
        pending.emplace_back(&maker, maker.operands.size() - 2);
      } else if (derived && !interval.fits(Type::u32)) {
        return std::nullopt;
      } else {
        starts = hull(starts, interval);
      }
    }
    return starts;
  }

  [[nodiscard]] bool is_counting_step(const Instruction& sum, std::size_t operand) const {
    const Interval step = ranges_.interval_at(sum, operand);
    const double most = step.low == step.high ? kMaxCounterStep : kMaxVaryingStep;
    return step.within(-most, most);
  }

  const Kernel& draft_;
  std::vector<const Instruction*> makers_;
  std::vector<SlotUse> uses_;
  std::map<const Instruction*, std::vector<std::uint32_t>> carried_by_;
  RangeHints hints_{.promoted = true};
  Ranges ranges_;
  std::map<std::uint32_t, std::optional<Interval>> steps_;
};

}  // namespace

Ranges ranges_with_growth(const Kernel& draft) { return Growth(draft).run(); }

}  // namespace polykern::ir::js
