#include "backends/vulkan/timestamps.hpp"

#include <utility>

namespace polykern::vulkan {
namespace {

/// The timestamp is written when all earlier commands have finished.
constexpr auto kAfterAll = vk::PipelineStageFlagBits::eBottomOfPipe;

std::uint32_t timestamp_bits(const Context& context) {
  return context.physical.getQueueFamilyProperties().at(context.queue_family).timestampValidBits;
}

}  // namespace

bool has_timestamps(const Context& context) { return timestamp_bits(context) > 0; }

Timestamps::Timestamps(const Context& context, std::uint32_t capacity)
    : queries_(2 * capacity),
      pool_(context.device, {.queryType = vk::QueryType::eTimestamp, .queryCount = queries_}),
      valid_mask_(UINT64_MAX >> (64 - timestamp_bits(context))),
      tick_seconds_(1e-9 * context.physical.getProperties().limits.timestampPeriod) {}

void Timestamps::begin(const vk::raii::CommandBuffer& commands, std::shared_ptr<backend::Timer> timer) {
  if (timers_.empty()) commands.resetQueryPool(*pool_, 0, queries_);
  timers_.push_back(std::move(timer));
  commands.writeTimestamp(kAfterAll, *pool_, queries_used() - 2);
}

void Timestamps::end(const vk::raii::CommandBuffer& commands) const {
  commands.writeTimestamp(kAfterAll, *pool_, queries_used() - 1);
}

void Timestamps::collect() {
  if (timers_.empty()) return;
  constexpr std::size_t kBytes = sizeof(std::uint64_t);
  const auto [result, ticks] =
      pool_.getResults<std::uint64_t>(0, queries_used(), queries_used() * kBytes, kBytes, vk::QueryResultFlagBits::e64);
  for (std::size_t first = 0; const std::shared_ptr<backend::Timer>& timer : std::exchange(timers_, {})) {
    const auto elapsed = static_cast<double>((ticks[first + 1] - ticks[first]) & valid_mask_);
    result == vk::Result::eSuccess ? timer->add(elapsed * tick_seconds_) : timer->spoil();
    first += 2;
  }
}

}  // namespace polykern::vulkan
