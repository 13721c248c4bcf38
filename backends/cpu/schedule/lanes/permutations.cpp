#include "backends/cpu/schedule/lanes/permutations.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <optional>
#include <utility>

namespace polykern::cpu {

using namespace ir;

namespace {

constexpr std::int64_t kLargestPart = 1 << 24;

/// In each lane, an unknown multiple of `unit` that all lanes share, plus the lane's own part, in wrapping arithmetic.
struct LaneParts {
  std::int64_t unit = 1;  ///< A power of two.
  std::vector<std::int64_t> parts{};
};

using MaybeParts = std::optional<LaneParts>;

/// The same value with parts from 0 up to a smaller unit, if it has such a form: its high bits are then shared.
MaybeParts low_bits_of(LaneParts value, std::int64_t unit) {
  const std::int64_t shared = value.parts.front() & -unit;
  for (std::int64_t& part : value.parts) {
    part -= shared;
    if (part < 0 || part >= unit) return std::nullopt;
  }
  return LaneParts{unit, std::move(value.parts)};
}

template <typename Join>
MaybeParts lane_by_lane(MaybeParts first, const MaybeParts& second, Join join) {
  if (!first || !second) return std::nullopt;
  std::ranges::transform(first->parts, second->parts, first->parts.begin(), join);
  first->unit = std::min(first->unit, second->unit);
  return first;
}

template <typename Join>
MaybeParts bit_by_bit(const LaneParts& first, const LaneParts& second, Join join) {
  const std::int64_t unit = std::min(first.unit, second.unit);
  return lane_by_lane(low_bits_of(first, unit), low_bits_of(second, unit), join);
}

MaybeParts multiplied(LaneParts value, std::int64_t factor) {
  if (factor == 0 || std::abs(factor) > kLargestPart) return std::nullopt;
  for (std::int64_t& part : value.parts) part *= factor;
  value.unit = std::min(value.unit * (factor & -factor), kLargestPart);
  return value;
}

MaybeParts shifted_down(const LaneParts& value, std::int64_t count, bool may_wrap) {
  MaybeParts result = may_wrap || (value.unit >> count) == 0 ? low_bits_of(value, value.unit) : value;
  if (!result) return std::nullopt;
  for (std::int64_t& part : result->parts) part >>= count;
  result->unit = std::max<std::int64_t>(result->unit >> count, 1);
  return result;
}

class PartFinder {
 public:
  PartFinder(const Lanes& lanes, unsigned count) : lanes_(lanes), count_(count) {}

  const MaybeParts& of(Value value, unsigned depth = 0) {
    constexpr unsigned kMaxDepth = 24;
    if (const auto known = known_.find(value.id); known != known_.end()) return known->second;
    MaybeParts found =
        is_integer(value.type) && depth < kMaxDepth ? derive(lanes_.definition(value), depth) : std::nullopt;
    if (found && std::ranges::any_of(found->parts, [](std::int64_t part) { return std::abs(part) > kLargestPart; }))
      found.reset();
    if (const LanePattern pattern = lanes_.of(value); !found && pattern.linear()) found = ramp(1, 0, pattern.stride);
    return known_[value.id] = std::move(found);
  }

 private:
  [[nodiscard]] LaneParts ramp(std::int64_t unit, std::int64_t first, std::int64_t stride) const {
    LaneParts value{unit};
    for (unsigned lane = 0; lane < count_; ++lane) value.parts.push_back(first + (lane * stride));
    return value;
  }

  [[nodiscard]] bool may_wrap(Value value) const {
    const Bounds range = lanes_.ranges().of(value);
    return is_unsigned(value.type) || !Bounds{INT32_MIN / 2, INT32_MAX / 2}.contains(range);
  }

  MaybeParts derive(const Instruction& maker, unsigned depth) {
    if (maker.op == Op::cell && maker.axis() == 0) return ramp(count_, 0, 1);
    if (maker.op == Op::constant) return ramp(kLargestPart, maker.constant().integer() % kLargestPart, 0);
    if (info(maker.op).typing == Typing::special) return std::nullopt;
    const MaybeParts first = of(maker.operands.front(), depth + 1);
    const MaybeParts last = of(maker.operands.back(), depth + 1);
    if (!first || !last) return std::nullopt;
    switch (maker.op) {
      case Op::add: return lane_by_lane(first, last, std::plus<>());
      case Op::sub: return lane_by_lane(first, last, std::minus<>());
      case Op::bit_and: return bit_by_bit(*first, *last, std::bit_and<>());
      case Op::bit_or: return bit_by_bit(*first, *last, std::bit_or<>());
      case Op::bit_xor: return bit_by_bit(*first, *last, std::bit_xor<>());
      case Op::convert: return may_wrap(maker.operands[0]) ? low_bits_of(*first, first->unit) : first;
      default: return with_constant(maker, *first);
    }
  }

  [[nodiscard]] MaybeParts with_constant(const Instruction& maker, const LaneParts& first) const {
    const Instruction& last = lanes_.definition(maker.operands.back());
    if (last.op != Op::constant) return std::nullopt;
    const std::int64_t number = last.constant().integer();
    if (maker.op == Op::mul) return multiplied(first, number);
    if (number < 0 || number > 30) return std::nullopt;
    if (maker.op == Op::shl) return multiplied(first, std::int64_t{1} << number);
    return maker.op == Op::shr ? shifted_down(first, number, may_wrap(maker.operands[0])) : std::nullopt;
  }

  const Lanes& lanes_;
  unsigned count_;
  std::unordered_map<std::uint32_t, MaybeParts> known_;
};

}  // namespace

Permutations find_permutations(const Lanes& lanes, unsigned count) {
  constexpr std::int64_t kPiece = 4;
  Permutations found;
  PartFinder finder(lanes, count);
  walk(lanes.kernel().body, [&](const Instruction& fetch) {
    if (fetch.op != Op::fetch || size_of(lanes.kernel().inputs[fetch.input()].element) != 4) return;
    if (lanes.of(fetch.operands[0]).linear()) return;
    const MaybeParts& offset = finder.of(fetch.operands[0]);
    if (!offset) return;
    const auto [lowest, highest] = std::ranges::minmax(offset->parts);
    if (highest - lowest + kPiece > std::int64_t{kVectorsInStretch} * count) return;
    for (const std::int64_t part : offset->parts) found[&fetch].push_back(static_cast<int>(part - lowest));
  });
  return found;
}

}  // namespace polykern::cpu
