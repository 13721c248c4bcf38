// Records work in call order, and submits it in batches without waiting.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>

#include "backends/gpu/runtime/pacer.hpp"
#include "backends/vulkan/context.hpp"
#include "backends/vulkan/heap.hpp"

namespace polykern::vulkan {

struct Pipeline {
  vk::raii::DescriptorSetLayout bindings;
  vk::raii::PipelineLayout layout;
  vk::raii::Pipeline handle;
};

struct SpanUse {
  std::shared_ptr<MemorySpan> span;
  bool writes = false;
};

/// Counts commands, from 1.
using Ticket = std::uint64_t;

/// Safe to use from several threads. It owns what a command uses until the command has finished.
class Queue : public gpu::Submitter {
 public:
  Queue(const Context& context, bool keeps_tally);
  ~Queue() override;

  /// Waits for work in flight to give memory back, if need be.
  std::shared_ptr<MemorySpan> allocate(Heap::Side side, std::uint64_t bytes);

  /// The region's offsets are within the spans.
  Ticket copy(const std::shared_ptr<MemorySpan>& from, const std::shared_ptr<MemorySpan>& to, vk::BufferCopy region);
  /// `timer` may be null.
  Ticket dispatch(const std::shared_ptr<const Pipeline>& pipeline, std::span<const SpanUse> bindings,
                  std::span<const std::uint32_t> pushed, std::array<std::uint32_t, 3> groups,
                  const std::shared_ptr<backend::Timer>& timer);
  /// While more calls have said `on` than not, only a wait or a full batch submits. A call that says off submits
  /// too, unless the device has enough to do.
  void gather(bool on) noexcept;
  /// Afterwards the host sees what that command and those before it wrote.
  void wait(Ticket ticket);

  void submit() override;
  void finish() override;
  gpu::Pacer& pacer() { return pacer_; }
  /// Null if the driver reports resets. Otherwise every group of every dispatch must raise it.
  [[nodiscard]] const std::shared_ptr<MemorySpan>& tally() const { return tally_; }

 private:
  struct Batch;

  /// A command that is to run `alone` starts only when all before it have finished.
  template <typename Record>
  Ticket record(std::span<const SpanUse> uses, Record write_command, bool alone = false);
  void order_after_hazards(std::span<const SpanUse> uses, bool alone);
  void begin_batch();
  void submit_batch();
  void record_mark();
  void retire_finished();
  void wait(Ticket ticket, std::unique_lock<std::mutex>& lock);

  const Context& context_;
  vk::raii::Queue queue_;
  vk::raii::CommandPool commands_;
  Heap device_heap_;
  Heap host_heap_;
  std::chrono::milliseconds polling_;  ///< How long a wait asks before it sleeps.
  gpu::Pacer pacer_;
  std::shared_ptr<MemorySpan> tally_;

  std::mutex mutex_;
  std::shared_ptr<Batch> open_;
  std::deque<std::shared_ptr<Batch>> in_flight_;
  std::deque<std::shared_ptr<Batch>> idle_;
  Ticket last_ticket_ = 0;
  std::uint64_t epoch_ = 1;   ///< Counts pipeline barriers.
  std::uint32_t groups_ = 0;  ///< What the tally will be after all that is recorded.
  int gathering_ = 0;
  bool lost_ = false;
};

}  // namespace polykern::vulkan
