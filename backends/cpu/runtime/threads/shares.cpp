#include "backends/cpu/runtime/threads/shares.hpp"

#include <algorithm>

#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {

Shares::Shares(Items items, int threads)
    : count_(items.count),
      unit_((items.count / UINT32_MAX) + 1),
      grain_(ceil_div(items.grain, unit_)),
      parts_(items.parts),
      shares_(static_cast<std::size_t>(threads)) {
  const std::int64_t units = ceil_div(count_, unit_);
  const std::int64_t stretches = std::min<std::int64_t>(ceil_div(units, grain_), threads);
  const auto start_of = [&](std::int64_t stretch) { return static_cast<std::uint32_t>(units * stretch / stretches); };
  for (std::int64_t stretch = 0; stretch < stretches; ++stretch) {
    shares_[static_cast<std::size_t>(stretch)].left.store({start_of(stretch), start_of(stretch + 1)},
                                                          std::memory_order_relaxed);
  }
}

IndexRange Shares::take(int thread) {
  Share& own = shares_[static_cast<std::size_t>(thread)];
  own.attended.store(true, std::memory_order_relaxed);
  do {
    for (Stretch left = own.left.load(); left.size() > 0;) {
      const std::int64_t wanted = std::max(left.size() / parts_, grain_);
      const std::uint32_t end =
          left.size() < wanted + grain_ ? left.end : left.begin + static_cast<std::uint32_t>(wanted);
      if (own.left.compare_exchange_weak(left, {end, left.end}))
        return {left.begin * unit_, std::min(end * unit_, count_)};
    }
  } while (steal(own.left));
  return {};
}

bool Shares::steal(std::atomic<Stretch>& own) {
  const auto can_halve = [&](Stretch stretch) { return stretch.size() >= 2 * grain_; };
  while (true) {
    Share* victim = nullptr;
    Stretch longest;
    for (Share& share : shares_) {
      const Stretch left = share.left.load();
      if (left.size() <= longest.size() || (!can_halve(left) && share.attended.load(std::memory_order_relaxed)))
        continue;
      victim = &share;
      longest = left;
    }
    if (victim == nullptr) return false;
    const std::uint32_t cut = longest.begin + (can_halve(longest) ? longest.size() / 2 : 0);
    if (!victim->left.compare_exchange_strong(longest, {longest.begin, cut})) continue;
    own = {cut, longest.end};
    return true;
  }
}

}  // namespace polykern::cpu
