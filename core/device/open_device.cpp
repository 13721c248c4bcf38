#include "core/device/open_device.hpp"

#include <algorithm>

#include "core/device/launch_clock.hpp"
#include "core/device/reference.hpp"
#include "core/element.hpp"
#include "core/process/fork.hpp"
#include "core/process/log.hpp"
#include "ir/atomics.hpp"

namespace polykern::core {

OpenDevice::OpenDevice(std::string name, std::unique_ptr<RawDevice> raw, std::size_t max_idle_bytes)
    : name_(std::move(name)), raw_(std::move(raw)), pool_(*raw_, max_idle_bytes), timeline_(*raw_) {}

template <typename Call>
auto OpenDevice::guarded(Call call, bool repeatable) {
  for (bool first = true;; first = false) {
    try {
      return call();
    } catch (const BackendError& error) {
      if (error.status == POLYKERN_DEVICE_LOST) retire(error.what());
      if (!first || error.status != POLYKERN_OUT_OF_MEMORY || !pool_.clear() || !repeatable) throw;
    }
  }
}

template <typename Work>
void OpenDevice::transfer(Profile::Kind kind, const MemoryBlock& block, Work work) {
  const bool on_host = block.address != nullptr;
  profiled(on_host ? Profile::Kind::copy : kind, on_host ? kHostMemory : name_, block.bytes(), [&] { guarded(work); });
}

Reason OpenDevice::retired() {
  if (!retired_ && is_gone()) retire(std::string(raw_->gone()));
  return retired_ ? reason_ : nullptr;
}

void OpenDevice::retire_if_lost() {
  if (retired()) return;
  std::optional<MemoryBlock> block;
  try {
    constexpr std::uint32_t kWord = 0;
    block = take(DType::u32, 1);
    guarded([&] { raw_->upload(block->buffer, &kWord); });
  } catch (const BackendError& error) {
    log_info("{} does not answer: {}", name_, error.what());
  }
  if (block) give_back(*block);
}

void OpenDevice::retire(const std::string& reason) {
  std::call_once(retiring_, [&] {
    reason_ = std::make_shared<const std::string>(reason);
    retired_ = true;
    log_info("{} is no longer used: {}", name_, reason);
  });
  pool_.clear();
}

Capabilities OpenDevice::capabilities() {
  return guarded([&] { return raw_->capabilities(); });
}

bool OpenDevice::runs_groups() try {
  if (groups_ == Groups::unknown)
    groups_ =
        std::ranges::count(capabilities(), Capabilities::value_type("groups", "yes")) > 0 ? Groups::yes : Groups::no;
  return groups_ == Groups::yes;
} catch (const BackendError& error) {
  log_info("{} does not give its capabilities: {}", name_, error.what());
  return false;
}

MemoryBlock OpenDevice::take(DType dtype, std::size_t count) {
  return guarded([&] { return pool_.take(stored(dtype), count); });
}

std::optional<MemoryBlock> OpenDevice::borrow(MemoryBlock memory) {
  memory.dtype = stored(memory.dtype);
  memory.buffer = guarded([&] { return raw_->borrow(memory.dtype, memory.count, memory.address); });
  memory.borrowed = true;
  return memory.buffer != nullptr ? std::optional(memory) : std::nullopt;
}

void OpenDevice::give_back(const MemoryBlock& block) noexcept {
  const ForkGuard guard;  // A handle's destructor comes here from outside.
  if (block.borrowed) return raw_->free(block.buffer);
  pool_.give_back(block);
  if (retired_) pool_.clear();
}

void OpenDevice::upload(const MemoryBlock& block, const void* data) {
  if (block.count > 0) transfer(Profile::Kind::upload, block, [&] { raw_->upload(block.buffer, data); });
}

void OpenDevice::download(const MemoryBlock& block, void* data) {
  if (is_gone() && rescued_.contains(block.buffer)) {
    std::ranges::copy(rescued_.at(block.buffer), static_cast<std::byte*>(data));
  } else if (block.count > 0) {
    transfer(Profile::Kind::download, block, [&] { raw_->download(block.buffer, data); });
  }
}

bool OpenDevice::copy(const MemoryBlock& from, const MemoryBlock& to) {
  if (from.count == 0) return true;
  if (!guarded([&] { return raw_->copy(from.buffer, to.buffer); })) return false;
  if (!is_profiled()) return true;
  // The device has only begun, so the host's clock would say nothing.
  const ProfileEntry without_time(Profile::Kind::copy, name_, from.bytes(), ProfileClock::now());
  return true;
}

void OpenDevice::read_texture(const polykern_texture& texture, const MemoryBlock& block) {
  transfer(Profile::Kind::copy, block, [&] { raw_->read_texture(texture, block.buffer); });
}

void OpenDevice::write_texture(const MemoryBlock& block, polykern_texture& texture) {
  transfer(Profile::Kind::copy, block, [&] { raw_->write_texture(block.buffer, texture); });
}

std::unique_ptr<DeviceProgram> OpenDevice::compile(KernelCode& code) {
  std::unique_ptr<DeviceProgram> program = guarded([&] { return raw_->compile(code); });
  program->changed_inputs = ir::changed_inputs(code.written());
  return program;
}

void OpenDevice::require_fusible(std::span<const std::uint8_t> stages) {
  guarded([&] { raw_->require_fusible(stages); });
}

std::unique_ptr<DeviceProgram> OpenDevice::compile_fused(std::span<const std::uint8_t> stages) {
  return guarded([&] { return raw_->compile_fused(stages); });
}

Timestamp OpenDevice::launch(const DeviceProgram& program, const polykern_launch& launch, bool immediate,
                             std::size_t bytes) {
  if (!immediate) {
    const Timestamp timestamp = latest();
    if (timestamp >= kMaxInFlight) wait_until(timestamp + 1 - kMaxInFlight);
    if (pool_.has_freed(kFreedBytesPerWait)) wait_until(last_freeing_.exchange(timestamp));
  }
  return is_profiled() ? start_profiled(program, launch, immediate, bytes) : start(program, launch, immediate, nullptr);
}

Timestamp OpenDevice::start(const DeviceProgram& program, const polykern_launch& launch, bool immediate,
                            DeviceTimer* timer) {
  const auto once = [&]() -> Timestamp {
    const polykern_ticket ticket = LaunchClock::time([&] { return program.launch(launch, timer); });
    if (ticket.must_wait == 0) return immediate ? 0 : timeline_.add(ticket.id);
    raw_->wait(ticket.id);
    return latest();  // Its inputs may come from any of those.
  };
  return guarded(once, program.changed_inputs.empty());
}

// The timeline keeps a failure that these waits meet, so it shows only where it would have without a profile.
Timestamp OpenDevice::start_profiled(const DeviceProgram& program, const polykern_launch& launch, bool immediate,
                                     std::size_t bytes) {
  std::unique_ptr<DeviceTimer> timer = immediate ? nullptr : raw_->make_timer();
  if (!immediate && !timer) timeline_.wait_until(latest());
  const auto begin = ProfileClock::now();
  const Timestamp timestamp = start(program, launch, immediate, timer.get());
  const bool has_finished = immediate || (!timer && !timeline_.wait_until(timestamp));
  const double seconds = seconds_since(begin);
  ProfileEntry entry(Profile::Kind::launch, name_, bytes, begin);
  if (has_finished) entry.set_time(immediate ? Profile::Timer::host : Profile::Timer::wait, seconds);
  if (timer) timed_.add(timestamp, std::move(timer), std::move(entry));
  return timestamp;
}

void OpenDevice::wait_until(Timestamp timestamp) {
  if (const std::optional<std::string> failure = timeline_.wait_until(timestamp)) {
    std::string reason = *failure;
    const std::string_view fault = Fallback::kFault;  // It must stay in front.
    if (!is_gone())
      reason.insert(reason.starts_with(fault) ? fault.size() : 0, "a call failed after it had returned: ");
    retire(reason);
    throw BackendError(POLYKERN_DEVICE_LOST, reason);
  }
}

void OpenDevice::rescue() {
  finish_timing();
  pool_.clear();
  wait_until(latest());
  std::vector<MemoryBlock> blocks = pool_.device_blocks();
  std::ranges::sort(blocks, {}, &MemoryBlock::bytes);
  for (std::size_t total = 0; const MemoryBlock& block : blocks) {
    total += block.bytes();
    if (total > kMaxRescuedBytes) return;
    std::vector<std::byte> bytes(block.bytes());
    if (block.count > 0) guarded([&] { raw_->download(block.buffer, bytes.data()); });
    rescued_.emplace(block.buffer, std::move(bytes));
  }
}

const std::shared_ptr<OpenDevice>& host_device() {
  // Never destroyed, since the destructors of a program's statics may use it. So its pool is small.
  constexpr std::size_t kMaxIdleBytes = std::size_t{256} << 20U;
  static const auto* const kHost = new std::shared_ptr<OpenDevice>(
      std::make_shared<OpenDevice>("reference", make_reference_device(), kMaxIdleBytes));
  return *kHost;
}

}  // namespace polykern::core
