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
constexpr double kMaxCounterStep = 256;
/// To get further, one cell would have to make 2^44 such steps, which takes hours at the least.
constexpr double kMaxCounterDrift = 0x1p52;
constexpr int kMaxChain = 400;

Interval combine(Op op, const Interval& a, const Interval& b) { return transfer(op, Type::number, std::array{a, b}); }

/// Where each slot is stored to, and for one that is carried around a loop, which loop.
struct SlotUse {
  std::vector<const Instruction*> stores;
  const Instruction* entry = nullptr;  ///< The store before the loop.
  const Instruction* loop = nullptr;
  bool loaded = false;
  bool carried = false;
};

class GrowthAnalysis {
 public:
  explicit GrowthAnalysis(const Kernel& draft)
      : draft_(draft), definitions_(definitions(draft)), uses_(draft.slots.size()), ranges_(draft, hints_) {
    collect_uses(draft.body, nullptr, nullptr);
    for (const Slot& slot : draft.slots) hints_.slot_limits.push_back(Interval::any(slot.type));
  }

  Ranges run() && {
    bound_sums();
    if (bound_counters()) {
      analyze();
      bound_sums();
    }
    return std::move(ranges_);
  }

 private:
  void collect_uses(const Region& region, const Instruction* owner, const Instruction* loop) {
    for (const Instruction& instruction : region) {
      if (loop != nullptr && (instruction.is(Trait::loop) || instruction.op == Op::add || instruction.op == Op::sub))
        loop_around_[&instruction] = loop;
      if (instruction.op == Op::store) {
        SlotUse& use = uses_[instruction.slot()];
        use.stores.push_back(&instruction);
        use.carried = use.loaded;
      } else if (instruction.op == Op::load && !std::exchange(uses_[instruction.slot()].loaded, true)) {
        SlotUse& use = uses_[instruction.slot()];
        if (owner != nullptr && owner->op == Op::loop && instruction.operands.empty() && use.stores.size() == 1) {
          use.loop = owner;
          use.entry = use.stores.front();
          carried_by_[owner].push_back(instruction.slot());
        }
      }
      for (const Region& nested : instruction.regions)
        collect_uses(nested, &instruction, instruction.is(Trait::loop) ? &instruction : loop);
    }
  }

  void analyze() {
    ranges_ = Ranges(draft_, hints_);
    steps_.clear();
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
      analyze();
    }
  }

  /// How far a slot may move over all iterations of its loop.
  std::optional<Interval> total_drift(std::uint32_t slot) {
    const auto step = step_of(slot);
    if (!step) return std::nullopt;
    return combine(Op::mul, hull(*step, Interval::between(0, 0)),
                   Interval::between(0, most_iterations(*uses_[slot].loop)));
  }

  /// A loop cannot iterate more often than any of its variables that always moves one way has room for.
  double most_iterations(const Instruction& loop) {
    double iterations = kUnbounded;
    for (const std::uint32_t slot : carried_by_[&loop]) {
      const Interval& interval = ranges_.interval_of_slot(slot);
      if (draft_.slots[slot].type != Type::number || interval.non_finite || !interval.has_finite()) continue;
      const auto step = step_of(slot);
      if (!step || (step->low < 1 && step->high > -1)) continue;
      iterations = std::min(
          iterations, std::floor((interval.high - interval.low) / std::min(std::abs(step->low), std::abs(step->high))));
    }
    return iterations;
  }

  /// What one iteration adds to a slot, if that is all that happens to it.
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

  /// `value` less what the slot `base` held at the top of this iteration.
  std::optional<Interval> offset_of(Value value, std::uint32_t base, Offsets& known, int depth) {
    if (const auto found = known.find(value.id); found != known.end()) return found->second;
    known[value.id] = std::nullopt;
    if (depth > kMaxChain) return std::nullopt;
    return known[value.id] = offset_through(*definitions_[value.id], base, known, depth + 1);
  }

  std::optional<Interval> offset_through(const Instruction& def, std::uint32_t base, Offsets& known, int depth) {
    const auto operand = [&](std::size_t index) { return offset_of(def.operands[index], base, known, depth); };
    if (def.op == Op::add || def.op == Op::sub) {
      if (const auto left = operand(0)) return combine(def.op, *left, ranges_.interval_at(def, 1));
      const auto right = def.op == Op::add ? operand(1) : std::nullopt;
      return right ? std::optional(combine(Op::add, *right, ranges_.interval_at(def, 0))) : std::nullopt;
    }
    if (def.op != Op::load || !def.operands.empty()) return std::nullopt;
    if (def.slot() == base) return Interval::between(0, 0);
    const SlotUse& use = uses_[def.slot()];
    if (!use.carried) return offset_of_all(use.stores, base, known, depth);
    const auto start = use.loop != nullptr ? offset_of(use.entry->operands[0], base, known, depth) : std::nullopt;
    const auto drift = start ? total_drift(def.slot()) : std::nullopt;
    return start && drift ? std::optional(combine(Op::add, *start, *drift)) : std::nullopt;
  }

  bool bound_counters() {
    bool tighter = false;
    for (std::uint32_t slot = 0; slot < uses_.size(); ++slot) {
      const Interval& interval = ranges_.interval_of_slot(slot);
      if (draft_.slots[slot].type != Type::number || !uses_[slot].carried || interval.fraction ||
          interval.fits(Type::i64))
        continue;
      if (const auto reach = counter_reach(slot)) tighter = limit(slot, *reach) || tighter;
    }
    return tighter;
  }

  /// If only counting steps ever change a slot, the values that it can get to.
  std::optional<Interval> counter_reach(std::uint32_t slot) {
    Interval starts;
    double drift = 0;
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
      const Instruction& def = *definitions_[value.id];
      const Interval& interval = ranges_.interval_of(value);
      const bool derived = !interval.fits(Type::i64);
      if (derived && def.op == Op::load && draft_.slots[def.slot()].table.empty()) {
        add_stores(def.slot());
      } else if (derived && (def.op == Op::add || def.op == Op::sub) && is_counting_step(def, 1)) {
        drift += total_of_steps(def, 1);
        pending.emplace_back(&def, 0);
      } else if (derived && def.op == Op::add && is_counting_step(def, 0)) {
        drift += total_of_steps(def, 0);
        pending.emplace_back(&def, 1);
      } else if (derived && (def.op == Op::min || def.op == Op::max || def.op == Op::select)) {
        pending.emplace_back(&def, def.operands.size() - 1);
        pending.emplace_back(&def, def.operands.size() - 2);
      } else if (derived) {
        return std::nullopt;
      } else {
        starts = hull(starts, interval);
      }
    }
    drift = std::min(drift, kMaxCounterDrift);
    return combine(Op::add, starts, Interval::between(-drift, drift));
  }

  /// The most that a sum adds over all the iterations of the loops around it.
  double total_of_steps(const Instruction& sum, std::size_t operand) {
    double total = std::max(ranges_.interval_at(sum, operand).magnitude(), 1.0);
    for (auto around = loop_around_.find(&sum); around != loop_around_.end();
         around = loop_around_.find(around->second)) {
      const Instruction& loop = *around->second;
      total *= 1 + (loop.op == Op::loop ? most_iterations(loop) : 2 * ranges_.interval_of(loop.result).magnitude());
    }
    return total;
  }

  [[nodiscard]] bool is_counting_step(const Instruction& sum, std::size_t operand) const {
    return ranges_.interval_at(sum, operand).within(-kMaxCounterStep, kMaxCounterStep);
  }

  const Kernel& draft_;
  std::vector<const Instruction*> definitions_;
  std::vector<SlotUse> uses_;
  std::map<const Instruction*, std::vector<std::uint32_t>> carried_by_;
  std::map<const Instruction*, const Instruction*> loop_around_;
  RangeHints hints_{.promoted = true};
  Ranges ranges_;
  std::map<std::uint32_t, std::optional<Interval>> steps_;
};

}  // namespace

Ranges ranges_with_growth(const Kernel& draft) { return GrowthAnalysis(draft).run(); }

}  // namespace polykern::ir::js
