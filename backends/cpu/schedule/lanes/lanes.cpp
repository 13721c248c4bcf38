#include "backends/cpu/schedule/lanes/lanes.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "backends/cpu/schedule/lanes/passes.hpp"
#include "ir/analysis/changes.hpp"
#include "ir/atomics.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

using Kind = LanePattern::Kind;

constexpr LanePattern kVarying{Kind::varying};
/// Keeps a whole group within half of a 32-bit type, so that it wraps at most once.
constexpr std::int64_t kMaxStride = std::int64_t{1} << 23;

LanePattern strided(Kind kind, std::int64_t stride) {
  return kind == Kind::varying || std::abs(stride) > kMaxStride ? kVarying : LanePattern{kind, stride};
}

LanePattern at_best_likely(LanePattern pattern) { return {std::max(pattern.kind, Kind::likely), pattern.stride}; }

/// What is known of a value that is one of two.
LanePattern either(LanePattern first, LanePattern second) {
  if (first == second) return first;
  if (first.stride != second.stride && first.stride != 0 && second.stride != 0) return kVarying;
  return strided(std::max({first.kind, second.kind, Kind::likely}), first.stride != 0 ? first.stride : second.stride);
}

}  // namespace

Lanes::Lanes(const Kernel& kernel, const Ranges& ranges, LaneGroup group)
    : kernel_(kernel),
      ranges_(ranges),
      group_(group),
      definitions_(definitions(kernel)),
      scopes_(kernel),
      worth_assuming_(group_.interior ? rare_borders(kernel, ranges) : std::vector<bool>(kernel.value_count)),
      values_(kernel.value_count),
      slots_(kernel.slots.size()) {
  for (std::uint32_t slot = 0; slot < slots_.size(); ++slot) {
    if (!scopes_.stored_first[slot]) slots_[slot] = LanePattern{};
  }
  // It starts from the best case. Slots only get worse and the sets only grow, so this ends.
  do {
    changed_ = false;
    assumed_.clear();
    may_assume_ = group.interior;
    visit(kernel.body, nullptr, false);
  } while (changed_);
}

bool Lanes::may_wrap(Value value) const {
  // The range holds for the lanes that are running, and the others are at most a group away from those.
  const std::int64_t span = std::abs(of(value).stride) * (group_.lanes - 1);
  if (span == 0) return false;
  const Bounds range = ranges_.of(value);
  const Bounds type = bounds_of(value.type);
  return range.low < type.low + span || range.high > type.high - span;
}

bool Lanes::masked(const Instruction& store) const {
  return std::ranges::any_of(scopes_.around_stores.at(&store), [&](const SlotScopes::Enclosure& enclosure) {
    return diverges(*enclosure.control) && (enclosure.loaded_later || rejoining_.contains(enclosure.control));
  });
}

void Lanes::mark(std::unordered_set<const Instruction*>& set, const Instruction& instruction) {
  changed_ |= set.insert(&instruction).second;
}

void Lanes::visit(const Region& region, const Instruction* loop, bool in_divergent_branch) {
  for (const Instruction& instruction : region) {
    if (may_assume_ && instruction.op != Op::if_ && holds_changes(instruction)) may_assume_ = false;
    switch (instruction.op) {
      case Op::if_:
        if (!of(instruction.operands[0]).uniform()) mark(divergent_, instruction);
        for (const Region& arm : instruction.regions) visit(arm, loop, in_divergent_branch || diverges(instruction));
        break;
      case Op::for_: visit_counted_loop(instruction); break;
      case Op::loop: visit(instruction.regions[0], &instruction, false); break;
      case Op::break_:
      case Op::continue_:
        if (!in_divergent_branch || loop == nullptr) break;
        mark(divergent_, *loop);
        if (instruction.op == Op::continue_) mark(rejoining_, *loop);
        break;
      case Op::store: visit_store(instruction); break;
      default:
        if (instruction.result) values_[instruction.result.id] = pattern_of(instruction);
    }
  }
}

void Lanes::visit_counted_loop(const Instruction& loop) {
  if (is_lane_loop(loop)) {
    values_[loop.result.id] = {Kind::linear, 1};
    in_lane_loop_ = true;
    visit(loop.regions[0], &loop, false);
    in_lane_loop_ = false;
    return;
  }
  const Value begin = loop.operands[0];
  const Value end = loop.operands[1];
  const bool parallel = of(begin).linear() && of(begin) == of(end);
  const bool wraps = parallel && (may_wrap(begin) || may_wrap(end));
  if (!parallel || (wraps && !may_assume_)) {
    mark(divergent_, loop);
  } else if (wraps) {
    assumed_.insert(&loop);
  }
  values_[loop.result.id] = of(begin);
  visit(loop.regions[0], &loop, false);
}

void Lanes::visit_store(const Instruction& store) {
  // The lanes fill neighbouring elements of the cell's one array.
  if (in_lane_loop_ && store.index_count() > 0) return;
  LanePattern stored = masked(store) ? at_best_likely(of(store.operands.back())) : of(store.operands.back());
  if (kernel_.slots[store.slot()].length != 0 && !(stored.uniform() && of(store.operands[0]).uniform())) {
    stored = kVarying;
  }
  std::optional<LanePattern>& slot = slots_[store.slot()];
  const LanePattern merged = either(slot.value_or(stored), stored);
  changed_ |= slot != merged;
  slot = merged;
}

LanePattern Lanes::pattern_of(const Instruction& instruction) {
  if (instruction.op == Op::cell) return {Kind::linear, instruction.axis() == 0 && !holds_one_cell() ? 1 : 0};
  if (is_atomic(instruction.op)) return holds_one_cell() ? LanePattern{} : kVarying;
  const auto uniform = [&](Value operand) { return of(operand).uniform(); };
  if (std::ranges::all_of(instruction.operands, uniform)) {
    return instruction.op == Op::load ? of_slot(instruction.slot()) : LanePattern{};
  }
  return info(instruction.op).typing == Typing::special ? kVarying : computed(instruction);
}

LanePattern Lanes::computed(const Instruction& instruction) {
  Kind kind = Kind::linear;
  for (const Value operand : instruction.operands) kind = std::max(kind, of(operand).kind);
  if (instruction.op == Op::select && kind != Kind::linear) {
    return at_best_likely(either(of(instruction.operands[1]), of(instruction.operands[2])));
  }
  if (kind == Kind::varying || !is_integer(instruction.operands.back().type)) return kVarying;
  if (const std::optional<LanePattern> pattern = affine(instruction))
    return strided(std::max(kind, pattern->kind), pattern->stride);

  const std::optional<std::int64_t> stride = stride_between_borders(instruction);
  if (!stride) return kVarying;
  if (kind != Kind::linear || !may_assume_ || !worth_assuming_[instruction.result.id]) return {Kind::likely, *stride};
  assumed_.insert(&instruction);
  return {Kind::linear, *stride};
}

/// The pattern of an integer operation that keeps linear operands linear.
std::optional<LanePattern> Lanes::affine(const Instruction& instruction) const {
  const Value first = instruction.operands.front();
  const Value last = instruction.operands.back();
  const auto linear = [](std::int64_t stride) { return strided(Kind::linear, stride); };
  const auto scaled = [&](Value value, std::int64_t factor) {
    return factor < -kMaxStride || factor > kMaxStride ? kVarying : linear(of(value).stride * factor);
  };
  switch (instruction.op) {
    case Op::add: return linear(of(first).stride + of(last).stride);
    case Op::sub: return linear(of(first).stride - of(last).stride);
    case Op::neg:
    case Op::bit_not: return linear(-of(first).stride);
    case Op::mul:
      if (const auto factor = constant_of(last)) return scaled(first, *factor);
      if (const auto factor = constant_of(first)) return scaled(last, *factor);
      return of(first).stride == 0 && of(last).stride == 0 ? LanePattern{} : kVarying;
    case Op::shl: {
      const std::int64_t count = constant_of(last).value_or(-1);
      return count >= 0 && count < 31 ? scaled(first, std::int64_t{1} << count) : kVarying;
    }
    case Op::select:
      if (of(instruction.operands[1]) == of(last)) return of(last);
      return std::nullopt;
    case Op::convert:
      if (!is_integer(instruction.result.type)) return kVarying;
      if (is_integer64(instruction.result.type) && may_wrap(first)) return std::nullopt;
      return of(first);
    default: return std::nullopt;
  }
}

/// The stride of an integer operation that is linear in stretches.
std::optional<std::int64_t> Lanes::stride_between_borders(const Instruction& instruction) const {
  if (info(instruction.op).typing == Typing::compare) return 0;
  const std::vector<Value>& operands = instruction.operands;
  const std::int64_t first = of(operands.front()).stride;
  const std::int64_t last = of(operands.back()).stride;
  const auto of_either = [](std::int64_t one, std::int64_t other) {
    return one == 0 || other == 0 ? one + other : std::max(one, other);
  };
  const std::optional<std::int64_t> constant = constant_of(operands.back());
  // A stretch that is shorter than a few groups is of no use, unless groups fill it exactly.
  const std::int64_t span = std::abs(first) * group_.lanes;
  const auto lasts = [&](std::int64_t period) {
    return last == 0 && (period / 4 >= span || (period > 0 && period % span == 0));
  };
  const auto stride_if = [](bool holds, std::int64_t stride) { return holds ? std::optional(stride) : std::nullopt; };
  switch (instruction.op) {
    case Op::convert:
    case Op::abs: return first;
    case Op::min:
    case Op::max: return of_either(first, last);
    case Op::select: return of_either(of(operands[1]).stride, last);
    case Op::div: return stride_if(lasts(ranges_.of(operands[1]).high), 0);
    case Op::rem: return stride_if(lasts(ranges_.of(operands[1]).high), first);
    case Op::shr: return stride_if(constant && lasts(std::int64_t{1} << (*constant & 31)), 0);
    case Op::bit_and:
      return stride_if(constant && lasts(std::min(*constant, kMaxAxis) + 1) &&
                           std::has_single_bit(static_cast<std::uint64_t>(*constant) + 1),
                       first);
    default: return std::nullopt;
  }
}

std::optional<std::int64_t> Lanes::constant_of(Value value) const {
  const Instruction& definition = *definitions_[value.id];
  return definition.op == Op::constant ? std::optional(definition.constant().integer()) : std::nullopt;
}

}  // namespace polykern::cpu
