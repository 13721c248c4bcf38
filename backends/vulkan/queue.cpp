#include "backends/vulkan/queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>

#include "backends/gpu/runtime/tally.hpp"
#include "backends/vulkan/timestamps.hpp"

namespace polykern::vulkan {
namespace {

constexpr std::uint32_t kCommandsPerBatch = 64;
constexpr std::size_t kBatchesInFlight = 4;
/// With one batch running and one behind it, the device has work for as long as a caller takes to record more.
constexpr std::size_t kBatchesThatKeepBusy = 2;
/// An idle device starts on this many of a pipeline's launches, and works while the host records the rest.
constexpr std::uint32_t kCommandsToStartOn = 2;

/// A thread that sleeps on a fence wakes a tenth of a millisecond late, which is longer than many kernels run. A device
/// that shares the processor's cores or its power is better left to work.
constexpr std::chrono::milliseconds kPolling{20};

using Clock = std::chrono::steady_clock;
using Access = vk::AccessFlagBits;
using Stage = vk::PipelineStageFlagBits;
constexpr vk::PipelineStageFlags kWork = Stage::eComputeShader | Stage::eTransfer;
constexpr vk::AccessFlags kWrites = Access::eShaderWrite | Access::eTransferWrite;
constexpr vk::AccessFlags kAccesses = kWrites | Access::eShaderRead | Access::eTransferRead;

void barrier(const vk::raii::CommandBuffer& commands, vk::PipelineStageFlags stages, vk::AccessFlags accesses) {
  commands.pipelineBarrier(kWork, stages, {}, vk::MemoryBarrier{.srcAccessMask = kWrites, .dstAccessMask = accesses},
                           {}, {});
}

vk::raii::DescriptorPool descriptor_pool(const vk::raii::Device& device) {
  // A batch is full at `kMaxBindings`, and its last dispatch may add as many.
  const vk::DescriptorPoolSize size{.type = vk::DescriptorType::eStorageBuffer, .descriptorCount = 2 * kMaxBindings};
  return {device, {.maxSets = kCommandsPerBatch, .poolSizeCount = 1, .pPoolSizes = &size}};
}

}  // namespace

struct Queue::Batch {
  Batch(const vk::raii::Device& device, vk::CommandPool pool)
      : commands(std::move(device.allocateCommandBuffers({.commandPool = pool, .commandBufferCount = 1}).front())),
        descriptors(descriptor_pool(device)),
        fence(device, vk::FenceCreateInfo{}) {}

  vk::raii::CommandBuffer commands;
  vk::raii::DescriptorPool descriptors;
  vk::raii::Fence fence;
  std::vector<std::shared_ptr<const void>> owned;
  Ticket first = 0;
  std::uint64_t staged_bytes = 0;
  bool writes_to_host = false;
  /// If there is a tally: the host's word that the last command copies it to, and what that word should then hold.
  std::shared_ptr<MemorySpan> mark;
  std::uint32_t groups = 0;
  std::optional<Timestamps> timestamps;  ///< Made when a dispatch is first timed.
};

Queue::Queue(const Context& context, bool keeps_tally)
    : context_(context),
      queue_(context.device, context.queue_family, 0),
      commands_(context.device, {.flags = vk::CommandPoolCreateFlagBits::eResetCommandBuffer,
                                 .queueFamilyIndex = context.queue_family}),
      device_heap_(context, Heap::Side::device),
      host_heap_(context, Heap::Side::host),
      polling_(context.limits.kind == POLYKERN_DISCRETE_GPU ? kPolling.count() : 0),
      pacer_(context.limits.pace()) {
  if (!keeps_tally) return;
  tally_ = allocate(Heap::Side::device, sizeof groups_);
  record(std::array{SpanUse{tally_, true}}, [&](Batch& batch) {
    batch.commands.fillBuffer(tally_->place.buffer, tally_->place.offset, sizeof groups_, 0);
  });
}

// The C call throws nothing, and a lost device has nothing to wait for.
Queue::~Queue() { queue_.getDispatcher()->vkQueueWaitIdle(static_cast<VkQueue>(*queue_)); }

std::shared_ptr<MemorySpan> Queue::allocate(Heap::Side side, std::uint64_t bytes) {
  Heap& heap = side == Heap::Side::device ? device_heap_ : host_heap_;
  if (std::shared_ptr<MemorySpan> span = heap.allocate(bytes)) return span;
  std::unique_lock lock(mutex_);
  wait(last_ticket_, lock);
  if (std::shared_ptr<MemorySpan> span = heap.allocate(bytes)) return span;
  throw backend::Error(POLYKERN_OUT_OF_MEMORY, fmt::format("the device has no room for {} more bytes", bytes));
}

template <typename Record>
Ticket Queue::record(std::span<const SpanUse> uses, Record write_command, bool alone) {
  std::unique_lock lock(mutex_);
  while (in_flight_.size() >= kBatchesInFlight) wait(in_flight_.front()->first, lock);
  retire_finished();
  if (!open_) begin_batch();
  order_after_hazards(uses, alone);
  for (const SpanUse& use : uses) {
    open_->owned.push_back(use.span);
    if (use.writes && use.span->mapped != nullptr) open_->writes_to_host = true;
  }
  write_command(*open_);

  // An idle device starts at once. While it is busy, commands gather and share the cost of a submission.
  const Ticket ticket = ++last_ticket_;
  const bool full = ticket + 1 - open_->first >= kCommandsPerBatch || open_->owned.size() >= kMaxBindings ||
                    open_->staged_bytes >= context_.limits.staging_bytes;
  const bool starts = in_flight_.empty() && (gathering_ == 0 || ticket + 1 - open_->first >= kCommandsToStartOn);
  if (full || starts) submit_batch();
  return ticket;
}

Ticket Queue::copy(const std::shared_ptr<MemorySpan>& from, const std::shared_ptr<MemorySpan>& to,
                   vk::BufferCopy region) {
  region.srcOffset += from->place.offset;
  region.dstOffset += to->place.offset;
  return record(std::array{SpanUse{from, false}, SpanUse{to, true}}, [&](Batch& batch) {
    batch.commands.copyBuffer(from->place.buffer, to->place.buffer, region);
    batch.staged_bytes += region.size;
  });
}

Ticket Queue::dispatch(const std::shared_ptr<const Pipeline>& pipeline, std::span<const SpanUse> bindings,
                       std::span<const std::uint32_t> pushed, std::array<std::uint32_t, 3> groups,
                       const std::shared_ptr<backend::Timer>& timer) {
  std::vector<vk::DescriptorBufferInfo> places;
  for (const SpanUse& use : bindings) places.push_back(use.span->place);
  const auto write_command = [&](Batch& batch) {
    if (timer && !batch.timestamps) batch.timestamps.emplace(context_, kCommandsPerBatch);
    batch.owned.push_back(pipeline);
    // The set goes when its pool is reset.
    const vk::DescriptorSet set =
        context_.device
            .allocateDescriptorSets(
                {.descriptorPool = *batch.descriptors, .descriptorSetCount = 1, .pSetLayouts = &*pipeline->bindings})
            .front()
            .release();
    const vk::WriteDescriptorSet buffers{.dstSet = set,
                                         .descriptorCount = static_cast<std::uint32_t>(places.size()),
                                         .descriptorType = vk::DescriptorType::eStorageBuffer,
                                         .pBufferInfo = places.data()};
    if (!places.empty()) context_.device.updateDescriptorSets(buffers, {});
    batch.commands.bindPipeline(vk::PipelineBindPoint::eCompute, *pipeline->handle);
    batch.commands.bindDescriptorSets(vk::PipelineBindPoint::eCompute, *pipeline->layout, 0, set, {});
    if (!pushed.empty()) {
      batch.commands.pushConstants<std::uint32_t>(*pipeline->layout, vk::ShaderStageFlagBits::eCompute, 0,
                                                  {static_cast<std::uint32_t>(pushed.size()), pushed.data()});
    }
    if (timer) batch.timestamps->begin(batch.commands, timer);
    batch.commands.dispatch(groups[0], groups[1], groups[2]);
    if (timer) batch.timestamps->end(batch.commands);
    groups_ += groups[0] * groups[1] * groups[2];
  };
  // Beside an earlier dispatch, its work would count as that one's time.
  return record(bindings, write_command, timer != nullptr);
}

void Queue::order_after_hazards(std::span<const SpanUse> uses, bool alone) {
  const bool hazard = std::ranges::any_of(uses, [&](const SpanUse& use) {
    return use.span->last_written == epoch_ || (use.writes && use.span->last_read == epoch_);
  });
  if (hazard || alone) {
    // A barrier orders the commands of earlier batches too.
    barrier(open_->commands, kWork, kAccesses);
    ++epoch_;
  }
  for (const SpanUse& use : uses) (use.writes ? use.span->last_written : use.span->last_read) = epoch_;
}

void Queue::begin_batch() {
  // Another thread may still be inside a wait for a finished batch's fence.
  if (idle_.empty() || idle_.front().use_count() > 1) {
    idle_.push_front(std::make_shared<Batch>(context_.device, *commands_));
  }
  Batch& batch = *idle_.front();
  if (tally_ && !batch.mark) batch.mark = host_heap_.allocate(sizeof groups_);
  if (tally_ && !batch.mark) throw backend::Error(POLYKERN_OUT_OF_MEMORY, "the host has no room for more work");
  context_.device.resetFences(*batch.fence);
  batch.descriptors.reset();
  batch.commands.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  batch.first = last_ticket_ + 1;
  batch.staged_bytes = 0;
  batch.writes_to_host = tally_ != nullptr;
  open_ = std::move(idle_.front());
  idle_.pop_front();
}

void Queue::submit_batch() {
  // If this fails, work that earlier calls were told had started is gone, and no later result could be trusted.
  lost_ = true;
  if (tally_) record_mark();
  if (open_->writes_to_host) barrier(open_->commands, Stage::eHost, Access::eHostRead);
  open_->commands.end();
  queue_.submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*open_->commands}, *open_->fence);
  in_flight_.push_back(std::move(open_));
  lost_ = false;
}

// It waits for all other commands, so that it also shows a batch that was killed among its copies.
void Queue::record_mark() {
  open_->groups = groups_;
  const std::uint32_t unfinished = ~groups_;
  std::memcpy(open_->mark->mapped, &unfinished, sizeof unfinished);
  barrier(open_->commands, kWork, kAccesses);
  tally_->last_read = ++epoch_;
  const vk::DescriptorBufferInfo& from = tally_->place;
  const vk::DescriptorBufferInfo& to = open_->mark->place;
  open_->commands.copyBuffer(from.buffer, to.buffer, vk::BufferCopy{from.offset, to.offset, sizeof groups_});
}

void Queue::retire_finished() {
  if (lost_) throw backend::Error(POLYKERN_DEVICE_LOST, "the device refused earlier work");
  while (!in_flight_.empty() && in_flight_.front()->fence.getStatus() == vk::Result::eSuccess) {
    Batch& batch = *in_flight_.front();
    // A batch that fails this stays in front, so every later call fails too.
    if (tally_) gpu::require_finished(std::memcmp(batch.mark->mapped, &batch.groups, sizeof batch.groups) == 0);
    if (batch.timestamps) batch.timestamps->collect();
    batch.owned.clear();
    idle_.push_back(std::move(in_flight_.front()));
    in_flight_.pop_front();
  }
}

void Queue::gather(bool on) noexcept {
  const std::scoped_lock lock(mutex_);
  gathering_ += on ? 1 : -1;
  try {
    if (!on && open_ && !lost_ && in_flight_.size() < kBatchesThatKeepBusy) submit_batch();
  } catch (const std::exception&) {
    lost_ = true;
  }
}

void Queue::submit() {
  const std::scoped_lock lock(mutex_);
  retire_finished();
  if (open_) submit_batch();
}

void Queue::finish() {
  std::unique_lock lock(mutex_);
  wait(last_ticket_, lock);
}

void Queue::wait(Ticket ticket) {
  std::unique_lock lock(mutex_);
  wait(ticket, lock);
}

void Queue::wait(Ticket ticket, std::unique_lock<std::mutex>& lock) {
  retire_finished();
  if (open_ && open_->first <= ticket) submit_batch();
  while (!in_flight_.empty() && in_flight_.front()->first <= ticket) {
    const std::shared_ptr<Batch> oldest = in_flight_.front();
    lock.unlock();
    const auto deadline = Clock::now() + polling_;
    while (oldest->fence.getStatus() != vk::Result::eSuccess) {
      if (Clock::now() >= deadline) std::ignore = context_.device.waitForFences(*oldest->fence, VK_TRUE, UINT64_MAX);
    }
    lock.lock();
    retire_finished();
  }
}

}  // namespace polykern::vulkan
