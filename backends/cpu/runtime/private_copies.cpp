#include "backends/cpu/runtime/private_copies.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <functional>
#include <limits>
#include <new>

#include "ir/atomics.hpp"

namespace polykern::cpu {
namespace {

/// Clearing and joining an element of a copy takes a small part of what a lock does.
constexpr double kCopiedElementsPerAtomic = 2;
constexpr double kMostCopiedBytes = 256 << 20;
constexpr std::int64_t kElementsInJoin = 4096;

template <typename T>
T neutral_element(ir::Op op) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::floating_point<T>) {
    if (op == ir::Op::add) return -T{0};
    return op == ir::Op::min ? Limits::infinity() : -Limits::infinity();
  } else {
    if (op == ir::Op::min || op == ir::Op::max) return op == ir::Op::min ? Limits::max() : Limits::min();
    return op == ir::Op::bit_and ? static_cast<T>(~T{0}) : T{0};
  }
}

/// As `Op::min` has it: a NaN stays, and -0 is below 0.
template <typename T>
T least_of(T one, T other) {
  if constexpr (std::floating_point<T>) {
    if (std::isnan(other) || (one == other && std::signbit(other))) return other;
  }
  return other < one ? other : one;
}

template <typename T>
void join_elements(ir::Op op, T* all, const T* part, IndexRange range) {
  const auto with = [&]<typename Bits>(Bits, auto combine) {
    for (std::int64_t index = range.begin; index < range.end; ++index)
      all[index] = static_cast<T>(combine(static_cast<Bits>(all[index]), static_cast<Bits>(part[index])));
  };
  if (op == ir::Op::min) return with(T{}, [](T one, T other) { return least_of(one, other); });
  if constexpr (std::floating_point<T>) {
    if (op == ir::Op::max) return with(T{}, [](T one, T other) { return -least_of(-one, -other); });
    with(T{}, std::plus<>());
  } else {
    const std::make_unsigned_t<T> wrapping = 0;
    switch (op) {
      case ir::Op::max: return with(T{}, [](T one, T other) { return std::max(one, other); });
      case ir::Op::bit_and: return with(wrapping, std::bit_and<>());
      case ir::Op::bit_or: return with(wrapping, std::bit_or<>());
      case ir::Op::bit_xor: return with(wrapping, std::bit_xor<>());
      default: return with(wrapping, std::plus<>());
    }
  }
}

}  // namespace

PrivateCopies::PrivateCopies(const LaunchPlan& plan, const PreparedLaunch& call, int threads) : call_(call) {
  if (plan.changes.empty()) return;
  common_ = call.words;
  const double cells = static_cast<double>(call.grid[0]) * call.grid[1] * call.grid[2];
  double room = kMostCopiedBytes;
  for (const InputChanges& change : plan.changes) {
    const bool exclusive = threads == 1 || change.owned;
    common_[ArgumentLayout::input_exclusive(change.input)] = exclusive ? 1 : 0;
    if (exclusive || !change.accumulation) continue;
    const ir::Element element = plan.nests.front().kernel.inputs[change.input].element;
    const std::size_t count = call.words[ArgumentLayout::input_count(change.input)];
    const double copied = static_cast<double>(count) * threads;
    const double bytes = copied * static_cast<double>(size_of(element));
    if (bytes > room || copied > kCopiedElementsPerAtomic * cells * change.atomics_per_cell) continue;
    room -= bytes;
    targets_.push_back({change.input, element, *combining_op(*change.accumulation), count});
  }
}

const std::uint64_t* PrivateCopies::words_for_thread() try {
  if (targets_.empty()) return (common_.empty() ? call_.words : common_).data();
  ThreadCopies made = make_copies();
  const std::scoped_lock lock(mutex_);
  return copies_.emplace_back(std::move(made)).words.data();
} catch (const std::bad_alloc&) {
  // Other threads may have begun, and the input itself serves as well, with locks.
  return common_.data();
}

PrivateCopies::ThreadCopies PrivateCopies::make_copies() const {
  ThreadCopies copies{.words = common_};
  for (const Target& target : targets_) {
    std::byte* memory = copies.memory.emplace_back(allocate_memory(target.count * size_of(target.element))).get();
    with_cpp_type(target.element, [&]<typename T>(T) {
      std::fill_n(reinterpret_cast<T*>(memory), target.count, neutral_element<T>(target.op));
    });
    copies.words[ArgumentLayout::input_address(target.input)] = word_for(memory);
    copies.words[ArgumentLayout::input_exclusive(target.input)] = 1;
  }
  return copies;
}

void PrivateCopies::join(Workers& workers) {
  for (std::size_t nth = 0; const Target& target : targets_) {
    const auto work = [&](Runs runs) {
      with_cpp_type(target.element, [&]<typename T>(T) {
        auto* all = std::bit_cast<T*>(common_[ArgumentLayout::input_address(target.input)]);
        for (const IndexRange run : runs) {
          for (const ThreadCopies& copies : copies_)
            join_elements(target.op, all, reinterpret_cast<const T*>(copies.memory[nth].get()), run);
        }
      });
    };
    const auto count = static_cast<std::int64_t>(target.count);
    const bool shared = workers.are_worth_waking(static_cast<double>(target.count * copies_.size()) / 2);
    workers.divide({count, kElementsInJoin}, shared, work);
    ++nth;
  }
}

}  // namespace polykern::cpu
