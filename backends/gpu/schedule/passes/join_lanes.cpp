#include "backends/gpu/schedule/passes/join_lanes.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "backends/gpu/schedule/passes/tiling.hpp"
#include "ir/transform/join_reductions.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// The partial results that a lane loads after one barrier.
constexpr std::uint32_t kRadix = 8;

Term shuffled(Term value, std::uint32_t mask) {
  Builder& builder = *value.builder;
  const auto shuffle = [&](Term word) {
    return word.with(
        builder.append({.op = Op::shuffle_xor, .result = word.value, .operands = {word.value, builder.u32(mask)}}));
  };
  switch (value.type()) {
    case Type::boolean: return unequal(shuffle(select(value, value.with(builder.u32(1)), 0)), 0);
    case Type::f32: return shuffle(value.reinterpreted(Type::u32)).reinterpreted(Type::f32);
    default: return shuffle(value.to(Type::u32)).to(value.type());
  }
}

/// All lanes join the same results in the same order, which is why they end with the same bits.
class LaneJoiner {
 public:
  LaneJoiner(Builder& builder, const LoopReductions& found, LaneLayout lanes)
      : builder_(builder),
        found_(found),
        variables_(found.variables()),
        lanes_(lanes),
        invocations_(builder.outline().group.invocations),
        self_(invocation(builder)),
        lane_(self_ / lanes.stride % lanes.count) {}

  void run(const DeviceModel& device, JoinRuns runs) {
    const std::uint32_t near = lanes_in_subgroup(device.subgroup_size);
    join_by_shuffles(near);
    for (std::uint32_t joined = near; joined < lanes_.count;) {
      const std::uint32_t loads = std::min(kRadix, lanes_.count / joined);
      const std::uint32_t loaders = std::min(near, lanes_.count / joined / loads);
      // With several levels, the barrier of one keeps another's next stores from overtaking its loads.
      const bool alone = joined == near && joined * loads * loaders == lanes_.count;
      join_through_memory(joined, loads, loaders, alone && runs == JoinRuns::repeatedly);
      join_by_shuffles(loaders);
      joined *= loads * loaders;
    }
  }

 private:
  Term held(std::uint32_t slot) { return term(builder_, builder_.load(slot)); }
  [[nodiscard]] Type type_of(std::uint32_t slot) const { return builder_.outline().slots[slot].type; }

  /// A device shuffles only single words, and only in a group of whole subgroups.
  [[nodiscard]] std::uint32_t lanes_in_subgroup(std::uint32_t size) const {
    const bool words = std::ranges::all_of(variables_, [&](std::uint32_t slot) { return size_of(type_of(slot)) <= 4; });
    if (!words || invocations_ % size != 0 || !std::has_single_bit(lanes_.stride)) return 1;
    return std::clamp(size / lanes_.stride, 1U, lanes_.count);
  }

  /// A butterfly within each run of this many lanes.
  void join_by_shuffles(std::uint32_t count) {
    for (std::uint32_t apart = 1; apart < count; apart *= 2) {
      const Term is_lower = equal(lane_ & apart, 0);
      std::map<std::uint32_t, Term> upper;
      for (const std::uint32_t slot : variables_) {
        const Term ours = held(slot);
        const Term theirs = shuffled(ours, apart * lanes_.stride);
        builder_.store(slot, select(is_lower, ours, theirs).value);
        upper[slot] = select(is_lower, theirs, ours);
      }
      join_into_variables(builder_, found_, [&](std::uint32_t slot) { return upper.at(slot); });
    }
  }

  /// Each run of `joined` lanes has one result, which its first lane stores. Then `loaders` lanes in a row take `loads`
  /// of those each. Double buffering spares a second barrier before the join runs again.
  void join_through_memory(std::uint32_t joined, std::uint32_t loads, std::uint32_t loaders, bool double_buffered) {
    const std::uint32_t stride = lanes_.stride;
    const std::uint32_t entries = invocations_ / joined;
    const Term column = self_ % stride + (double_buffered ? next_half() * entries : self_.like(0));
    const Term row = self_ / (stride * joined);

    std::map<std::uint32_t, std::uint32_t> shared;
    for (const std::uint32_t slot : variables_) {
      shared[slot] =
          builder_.add_slot({.type = type_of(slot), .length = double_buffered ? 2 * entries : entries, .shared = true});
    }
    const auto store_all = [&] {
      for (const std::uint32_t slot : variables_) store_shared(shared[slot], row * stride + column, held(slot).value);
    };
    joined == 1 ? store_all() : builder_.if_(equal(lane_ % joined, 0).value, store_all);
    builder_.barrier();

    const Term first = (row / (loads * loaders) * loaders + lane_ % loaders) * (loads * stride) + column;
    for (const auto& [slot, joined_value] : join_loaded(shared, first, 0, loads))
      builder_.store(slot, joined_value.value);
  }

  /// Of the results from `begin` to `end` after the one at `first`. It uses the variables on its way.
  std::map<std::uint32_t, Term> join_loaded(const std::map<std::uint32_t, std::uint32_t>& shared, Term first,
                                            std::uint32_t begin, std::uint32_t end) {
    std::map<std::uint32_t, Term> ours;
    if (end - begin == 1) {
      for (const std::uint32_t slot : variables_)
        ours[slot] = first.with(load_shared(shared.at(slot), first + begin * lanes_.stride));
      return ours;
    }
    const std::uint32_t middle = lanes_.pairwise ? (begin + end) / 2 : end - 1;
    ours = join_loaded(shared, first, begin, middle);
    const std::map<std::uint32_t, Term> theirs = join_loaded(shared, first, middle, end);
    for (const auto& [slot, value] : ours) builder_.store(slot, value.value);
    join_into_variables(builder_, found_, [&](std::uint32_t slot) { return theirs.at(slot); });
    for (auto& [slot, value] : ours) value = held(slot);
    return ours;
  }

  /// 1 and 0 by turns.
  Term next_half() {
    const std::uint32_t slot = builder_.add_slot({.type = Type::u32});
    const Term half = (held(slot) + 1) & 1;
    builder_.store(slot, half.value);
    return half;
  }

  Builder& builder_;
  const LoopReductions& found_;
  std::vector<std::uint32_t> variables_;
  LaneLayout lanes_;
  std::uint32_t invocations_;
  Term self_;
  Term lane_;
};

}  // namespace

void join_lanes(Builder& builder, const LoopReductions& found, LaneLayout lanes, const DeviceModel& device,
                JoinRuns runs) {
  if (!found.variables().empty()) LaneJoiner(builder, found, lanes).run(device, runs);
}

}  // namespace polykern::gpu
