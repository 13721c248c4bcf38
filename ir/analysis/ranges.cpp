// A slot has one interval, the hull of all that is stored to it; `promote_slots` makes that precise by giving each
// join of paths its own slot. The whole kernel is swept until no slot grows, so nested loops cost no more than others.
#include "ir/analysis/ranges.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace polykern::ir {
namespace {

/// How often a store may extend its slot by just what it needs.
constexpr int kExactSteps = 3;
constexpr int kNarrowingSweeps = 2;
/// How far a condition is followed through `&&`, `||` and `!`.
constexpr int kConditionBudget = 64;
/// How many operations a bound on a result is carried back through.
constexpr int kSolvingDepth = 2;

Bounds bounds_from(const Interval& interval, Type type) {
  if (!interval.has_finite() || !interval.fits(type)) return bounds_of(type);
  return {static_cast<std::int64_t>(interval.low), static_cast<std::int64_t>(interval.high)};
}

Interval widened(const Interval& before, Interval grown) {
  constexpr std::array kStops{-kUnbounded, -0x1p31, -1.0, 0.0, 1.0, 0x1p31 - 1, 0x1p32 - 1, kUnbounded};
  if (grown.low < before.low) grown.low = *(std::ranges::upper_bound(kStops, grown.low) - 1);
  if (grown.high > before.high) grown.high = *std::ranges::lower_bound(kStops, grown.high);
  return grown;
}

/// A boolean that is one value if a branch was taken and another if not, as `a && b` is.
struct Selection {
  Value condition;
  std::array<Value, 2> values;
};

}  // namespace

class Ranges::Analysis {
 public:
  Analysis(const Kernel& kernel, const RangeHints& hints, Ranges& result)
      : kernel_(kernel),
        promoted_(hints.promoted),
        result_(result),
        definitions_(definitions(kernel)),
        limits_(hints.slot_limits),
        usage_(kernel.slots.size()),
        is_left_(kernel.label_count) {
    for (std::size_t slot = limits_.size(); slot < kernel.slots.size(); ++slot) {
      limits_.push_back(Interval::any(kernel.slots[slot].type));
    }
    collect_uses(kernel.body);
  }

  void run() {
    // Widening overshoots, and narrowing cannot undo that for a slot that may keep its value. A second round starts
    // afresh, and widens only as far as the first round's result.
    for (int round = 0; round < 2; ++round) {
      if (round > 0) limits_ = result_.slots_;
      result_.slots_ = initial_slots();
      extensions_.clear();
      narrowing_ = false;
      for (grew_ = true; std::exchange(grew_, false);) sweep();
      if (std::ranges::none_of(extensions_, [](const auto& entry) { return entry.second > kExactSteps; })) break;
      narrowing_ = true;
      for (int count = 0; count < kNarrowingSweeps; ++count) sweep();
    }
    narrowing_ = recording_ = true;
    sweep();
  }

 private:
  struct Usage {
    int stores = 0;
    bool loaded = false;
    bool carried = false;  ///< A store comes after a load, so the slot may feed itself.
  };

  void collect_uses(const Region& region) {
    const Instruction* branch = nullptr;
    for (const Instruction& instruction : region) {
      if (instruction.op == Op::store) {
        ++usage_[instruction.slot()].stores;
        usage_[instruction.slot()].carried = usage_[instruction.slot()].loaded;
      } else if (instruction.op == Op::load) {
        usage_[instruction.slot()].loaded = true;
        if (branch != nullptr && instruction.result.type == Type::boolean) note_choice(*branch, instruction);
      }
      if (instruction.op == Op::break_) is_left_[instruction.label()] = true;
      for (const Region& nested : instruction.regions) collect_uses(nested);
      if (instruction.op != Op::load) branch = instruction.op == Op::if_ ? &instruction : nullptr;
    }
  }

  void note_choice(const Instruction& branch, const Instruction& load) {
    Selection choice{.condition = branch.operands[0], .values = {}};
    for (std::size_t arm = 0; arm < 2; ++arm) {
      for (const Instruction& instruction : branch.regions[arm]) {
        if (instruction.op == Op::store && instruction.slot() == load.slot())
          choice.values.at(arm) = instruction.operands.back();
      }
    }
    if (choice.values[0] && choice.values[1] && usage_[load.slot()].stores == 2 && load.operands.empty()) {
      choices_.emplace(load.result.id, choice);
    }
  }

  [[nodiscard]] std::vector<Interval> initial_slots() const {
    std::vector<Interval> slots;
    for (const Slot& slot : kernel_.slots) {
      // An array gives 0 out of range, whatever it holds.
      Interval interval = promoted_ && slot.length == 0 ? Interval{} : Interval::of(Constant{slot.type, 0});
      if (slot.shared) interval = Interval::any(slot.type);
      for (const std::uint64_t bits : slot.table) interval = hull(interval, Interval::of(Constant{slot.type, bits}));
      slots.push_back(interval);
    }
    return slots;
  }

  void sweep() {
    result_.values_.assign(kernel_.value_count, {});
    current_ = result_.values_;
    if (narrowing_) stored_ = initial_slots();
    visit(kernel_.body);
    if (narrowing_ && !recording_) result_.slots_ = stored_;
  }

  /// Says whether the end is reachable.
  bool visit(const Region& region) {
    const std::size_t mark = undo_.size();
    const bool ends = visit_all(region);
    forget(mark);
    return ends;
  }

  bool visit_all(const Region& region) {
    return std::ranges::all_of(region, [&](const Instruction& instruction) { return visit(instruction); });
  }

  bool visit(const Instruction& instruction) {
    operands_.clear();
    for (const Value operand : instruction.operands) operands_.push_back(current_[operand.id]);
    if (instruction.op == Op::select) narrow_arms(instruction);
    if (recording_ && !operands_.empty()) result_.operands_[&instruction] = operands_;
    if (instruction.result)
      current_[instruction.result.id] = result_.values_[instruction.result.id] = result_of(instruction);

    switch (instruction.op) {
      case Op::store: store(instruction); return true;
      case Op::if_: return visit_branch(instruction);
      case Op::break_:
      case Op::continue_: return false;
      case Op::for_:
        if (current_[instruction.result.id].empty()) return true;
        [[fallthrough]];
      case Op::loop: visit(instruction.regions[0]); return true;
      case Op::block:
        // What the exits within a loop's body have shown still holds where its counter is stepped.
        if (!is_left_[instruction.label()]) return visit_all(instruction.regions[0]);
        visit(instruction.regions[0]);
        return true;
      default: return true;
    }
  }

  bool visit_branch(const Instruction& branch) {
    std::array<bool, 2> ends{};
    for (std::size_t arm = 0; arm < 2; ++arm) {
      const std::size_t mark = undo_.size();
      ends.at(arm) = assume(branch.operands[0], arm == 0) && visit(branch.regions[arm]);
      forget(mark);
    }
    if (ends[0] != ends[1]) assume(branch.operands[0], ends[0]);
    return ends[0] || ends[1];
  }

  void narrow_arms(const Instruction& select) {
    for (std::size_t arm = 1; arm <= 2; ++arm) {
      const std::size_t mark = undo_.size();
      operands_[arm] = assume(select.operands[0], arm == 1) ? current_[select.operands[arm].id] : Interval{};
      forget(mark);
    }
  }

  void store(const Instruction& instruction) {
    const std::uint32_t slot = instruction.slot();
    const auto limited = [&](const Interval& interval) {
      return clip(interval, limits_[slot].low, limits_[slot].high);
    };
    if (narrowing_) {
      stored_[slot] = hull(stored_[slot], limited(operands_.back()));
      return;
    }
    Interval& held = result_.slots_[slot];
    Interval grown = hull(held, limited(operands_.back()));
    if (grown == held) return;
    if (usage_[slot].carried) {
      grew_ = true;
      if (++extensions_[&instruction] > kExactSteps) grown = hull(held, limited(widened(held, grown)));
    }
    held = grown;
  }

  [[nodiscard]] Interval result_of(const Instruction& instruction) const {
    const Type type = instruction.result.type;
    switch (instruction.op) {
      case Op::constant: return Interval::of(instruction.constant());
      case Op::cell:
      case Op::group: {
        const std::uint32_t cells = instruction.op == Op::group ? kernel_.group.tile.at(instruction.axis()) : 1;
        return Interval::of(Bounds{0, (kernel_.grid.at(instruction.axis()).high - 1) / cells});
      }
      case Op::invocation: return Interval::of(Bounds{0, kernel_.group.invocations - 1});
      case Op::fetch_wide:
      case Op::load_wide:
      case Op::shuffle_xor:
      case Op::atomic_shared:
      case Op::part: return Interval::any(type);
      case Op::grid: return Interval::of(kernel_.grid.at(instruction.axis()));
      case Op::length: return Interval::of(kernel_.inputs[instruction.input()].shape[instruction.axis()]);
      case Op::scalar:
        return is_integer(type) ? Interval::of(kernel_.scalars[instruction.scalar()].bounds) : Interval::any(type);
      case Op::load:
        return (narrowing_ && !usage_[instruction.slot()].carried ? stored_ : result_.slots_)[instruction.slot()];
      case Op::atomic:
      case Op::atomic_at:
      case Op::read:
      case Op::fetch: return element_interval(kernel_.inputs[instruction.input()].element);
      case Op::select: return hull(operands_[1], operands_[2]);
      case Op::for_:
        return instruction.step() > 0 ? Interval::between(operands_[0].low, operands_[1].high - 1)
                                      : Interval::between(operands_[1].low + 1, operands_[0].high);
      default: return computed(instruction);
    }
  }

  static Interval element_interval(Element element) {
    return size_of(element) < 4 ? Interval::of(bounds_of(element)) : Interval::any(value_type(element));
  }

  /// A rounded quotient or root of whole numbers is bounded by those, of which its operand's interval says nothing.
  [[nodiscard]] std::optional<Interval> rounded_from_wholes(const Instruction& instruction) const {
    const Op op = instruction.op;
    if (const Instruction* quotient = rounded_division(instruction, definitions_)) {
      const Interval& dividend = current_[quotient->operands[0].id];
      const Interval& divisor = current_[quotient->operands[1].id];
      if (!dividend.fraction && !divisor.fraction) return rounded_quotient(op, dividend, divisor);
    }
    if (!is_rounding(op) || instruction.result.type != Type::number || operands_[0].empty()) return std::nullopt;
    const Instruction& function = *definitions_[instruction.operands[0].id];
    return function.operands.size() == 1 ? rounded_root(function.op, current_[function.operands[0].id]) : std::nullopt;
  }

  [[nodiscard]] Interval computed(const Instruction& instruction) const {
    const Op op = instruction.op;
    if (const std::optional<Interval> rounded = rounded_from_wholes(instruction)) return *rounded;
    Interval interval = transfer(op, instruction.result.type, operands_);
    if (op == Op::convert && instruction.result.type == Type::number) {
      const Type from = instruction.operands[0].type;
      if (from == Type::i64) return clip(interval, -0x1p63, 0x1p63);
      if (from == Type::u64) return clip(interval, 0, 0x1p64);
    }
    if (op == Op::mul && instruction.operands[0] == instruction.operands[1] &&
        instruction.result.type == Type::number && !interval.fraction) {
      interval = clip(interval, 0, kUnbounded);
      interval.negative_zero = false;
    }
    if (op == Op::add && instruction.result.type == Type::number) {
      for (std::size_t side = 0; side < 2; ++side) {
        const Value end = far_end(instruction.operands[side], instruction.operands[1 - side]);
        const Interval ends = end ? hull(operands_[side], current_[end.id]) : Interval::any(Type::number);
        if (!ends.non_finite) interval = clip(interval, ends.low, ends.high);
      }
    }
    return interval;
  }

  /// `low + Math.floor((high - low) / 2)` lies between `low` and `high`, which intervals alone cannot see. Gives `high`
  /// if `part` is such a share of the way from `low`, by a division or a shift.
  [[nodiscard]] Value far_end(Value low, Value part) const {
    const Instruction* def = definitions_[part.id];
    for (;; def = definitions_[def->operands[0].id]) {
      if (def->op == Op::sub)
        return def->operands[1] == low && def->result.type == Type::number ? def->operands[0] : Value{};
      if (def->operands.empty()) return {};
      const Interval& whole = current_[def->operands[0].id];
      const Interval& divisor = current_[def->operands.back().id];
      const bool shrinks = def->op == Op::floor || def->op == Op::ceil || def->op == Op::trunc || def->op == Op::shr ||
                           (def->op == Op::div && divisor.within(1, kUnbounded) && !divisor.non_finite) ||
                           (def->op == Op::wrap && whole.fits(Type::i32)) ||
                           (def->op == Op::convert && (def->result.type == Type::number ||
                                                       (is_integer(def->result.type) && whole.fits(def->result.type))));
      if (!shrinks) return {};
    }
  }

  /// Narrows what a condition's outcome bears on, until `forget`. Says whether that outcome is possible.
  bool assume(Value condition, bool outcome) {
    int budget = kConditionBudget;
    return assume(condition, outcome, budget);
  }

  bool assume(Value condition, bool outcome, int& budget) {
    if (!may_be(condition, outcome)) return false;
    const double bit = outcome ? 1 : 0;
    narrow(condition, Interval::between(bit, bit));
    if (--budget < 0) return true;

    const Instruction& def = *definitions_[condition.id];
    if (def.op == Op::bit_not) return assume(def.operands[0], !outcome, budget);
    if (def.op == (outcome ? Op::bit_and : Op::bit_or)) {
      return assume(def.operands[0], outcome, budget) && assume(def.operands[1], outcome, budget);
    }
    if (const auto choice = choices_.find(condition.id); choice != choices_.end()) {
      const auto& [branch, values] = choice->second;
      const bool first = may_be(values[0], outcome);
      if (first == may_be(values[1], outcome)) return true;
      return assume(branch, first, budget) && assume(values.at(first ? 0 : 1), outcome, budget);
    }
    if (info(def.op).typing != Typing::compare) return true;
    Interval left = current_[def.operands[0].id];
    Interval right = current_[def.operands[1].id];
    assume_comparison(def.op, outcome, left, right);
    narrow_with_operands(def.operands[0], left, kSolvingDepth);
    narrow_with_operands(def.operands[1], right, kSolvingDepth);
    return !left.empty() && !right.empty();
  }

  /// `d * d <= n` bounds `d`, and `i + 3 < n` bounds `i`. Numbers do not wrap, so that holds for them.
  void narrow_with_operands(Value value, const Interval& interval, int depth) {
    const bool tighter = interval.low > current_[value.id].low || interval.high < current_[value.id].high;
    narrow(value, interval);
    const Instruction& def = *definitions_[value.id];
    if (!tighter || depth == 0 || value.type != Type::number) return;
    // It leaves a whole number as it is, and `clip` leaves a fraction alone.
    if (def.op == Op::trunc)
      return narrow_with_operands(def.operands[0], clip(current_[def.operands[0].id], interval.low, interval.high),
                                  depth);
    if (def.operands.size() != 2) return;
    for (std::size_t side = 0; side < 2; ++side) {
      const Value operand = def.operands[side];
      const Interval solved = operand == def.operands[1 - side] && def.op == Op::mul
                                  ? roots_of(interval)
                                  : operands_for(def.op, interval, current_[def.operands[1 - side].id], side == 0);
      narrow_with_operands(operand, clip(current_[operand.id], solved.low, solved.high), depth - 1);
    }
  }

  [[nodiscard]] bool may_be(Value condition, bool outcome) const {
    const Interval& interval = current_[condition.id];
    return outcome ? interval.high >= 1 : interval.low <= 0;
  }

  void narrow(Value value, const Interval& interval) {
    undo_.emplace_back(value.id, std::exchange(current_[value.id], interval));
  }

  void forget(std::size_t mark) {
    for (; undo_.size() > mark; undo_.pop_back()) current_[undo_.back().first] = undo_.back().second;
  }

  const Kernel& kernel_;
  bool promoted_;
  Ranges& result_;
  std::vector<const Instruction*> definitions_;
  std::vector<Interval> limits_;
  std::vector<Usage> usage_;
  std::vector<bool> is_left_;  ///< The labels that a break names.
  std::unordered_map<std::uint32_t, Selection> choices_;
  std::unordered_map<const Instruction*, int> extensions_;
  std::vector<Interval> current_;  ///< Each value, narrowed by the conditions that hold here.
  std::vector<Interval> stored_;   ///< While narrowing, each slot's hull so far in this sweep.
  std::vector<Interval> operands_;
  std::vector<std::pair<std::uint32_t, Interval>> undo_;
  bool grew_ = false;
  bool narrowing_ = false;
  bool recording_ = false;
};

const Instruction* rounded_division(const Instruction& instruction,
                                    const std::vector<const Instruction*>& definitions) {
  const Op op = instruction.op;
  if (instruction.result.type != Type::number || !is_rounding(op)) return nullptr;
  const Instruction* def = definitions[instruction.operands[0].id];
  return def->op == Op::div ? def : nullptr;
}

Ranges::Ranges(const Kernel& kernel, const RangeHints& hints) { Analysis(kernel, hints, *this).run(); }

Bounds Ranges::of(Value value) const { return bounds_from(values_[value.id], value.type); }

Bounds Ranges::at(const Instruction& instruction, std::size_t operand) const {
  return bounds_from(interval_at(instruction, operand), instruction.operands[operand].type);
}

Interval Ranges::interval_at(const Instruction& instruction, std::size_t operand) const {
  const auto found = operands_.find(&instruction);
  return found == operands_.end() ? Interval{} : found->second[operand];
}

std::optional<Type> Ranges::narrow_type(const Instruction& instruction) const {
  const Op op = instruction.op;
  if (op == Op::bitcast || op == Op::clz) return std::nullopt;
  if ((op == Op::shl || op == Op::shr) && !interval_at(instruction, 1).within(0, 31)) return std::nullopt;
  Interval all = is_integer(instruction.result.type) ? interval_of(instruction.result) : Interval{};
  for (std::size_t operand = 0; operand < instruction.operands.size(); ++operand)
    all = hull(all, interval_at(instruction, operand));
  return all.narrow_type();
}

}  // namespace polykern::ir
