// Times the dispatches of one batch by the device's own clock, with a timestamp before and after each.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/vulkan/context.hpp"

namespace polykern::vulkan {

/// Whether the device's queue has timestamps.
bool has_timestamps(const Context& context);

class Timestamps {
 public:
  /// For so many dispatches between two calls of `collect`.
  Timestamps(const Context& context, std::uint32_t capacity);

  void begin(const vk::raii::CommandBuffer& commands, std::shared_ptr<backend::Timer> timer);
  void end(const vk::raii::CommandBuffer& commands) const;
  /// After the batch has finished: adds each dispatch's time to its timer.
  void collect();

 private:
  [[nodiscard]] std::uint32_t queries_used() const { return 2 * static_cast<std::uint32_t>(timers_.size()); }

  std::uint32_t queries_;
  vk::raii::QueryPool pool_;
  std::uint64_t valid_mask_;
  double tick_seconds_;
  std::vector<std::shared_ptr<backend::Timer>> timers_;
};

}  // namespace polykern::vulkan
