#include "core/backend.hpp"

#include <algorithm>

#include "core/log.hpp"
#include "core/process/fork.hpp"
#include "core/reference.hpp"
#include "ir/atomics.hpp"

namespace polykern::core {

Backend::Backend(std::string name, std::unique_ptr<Driver> driver, std::size_t max_idle_blocks)
    : name_(std::move(name)), driver_(std::move(driver)), pool_(*driver_, max_idle_blocks), timeline_(*driver_) {}

template <typename Call>
auto Backend::guarded(Call call, bool repeatable) {
  for (bool first = true;; first = false) {
    try {
      return call();
    } catch (const BackendError& error) {
      if (error.status == POLYKERN_DEVICE_LOST) retire(error.what());
      if (!first || error.status != POLYKERN_OUT_OF_MEMORY || !pool_.clear() || !repeatable) throw;
    }
  }
}

Refusal Backend::retired() {
  if (!retired_ && is_gone()) retire(std::string(driver_->gone()));
  return retired_ ? reason_ : nullptr;
}

void Backend::retire(const std::string& reason) {
  std::call_once(retiring_, [&] {
    reason_ = std::make_shared<const std::string>(reason);
    retired_ = true;
    log_info("{} is no longer used: {}", name_, reason);
  });
  pool_.clear();
}

Capabilities Backend::capabilities() {
  return guarded([&] { return driver_->capabilities(); });
}

Block Backend::take(DType dtype, std::size_t count) {
  return guarded([&] { return pool_.take(dtype, count); });
}

std::optional<Block> Backend::borrow(Block memory) {
  memory.buffer = guarded([&] { return driver_->borrow(memory.dtype, memory.count, memory.address); });
  memory.borrowed = true;
  return memory.buffer != nullptr ? std::optional(memory) : std::nullopt;
}

void Backend::give_back(const Block& block) noexcept {
  const ForkGuard guard;  // A handle's destructor comes here from outside.
  if (block.borrowed) return driver_->free(block.buffer);
  pool_.give_back(block);
  if (retired_) pool_.clear();
}

void Backend::upload(const Block& block, const void* data) {
  if (block.count > 0) guarded([&] { driver_->upload(block.buffer, data); });
}

void Backend::download(const Block& block, void* data) {
  if (is_gone() && rescued_.contains(block.buffer)) {
    std::ranges::copy(rescued_.at(block.buffer), static_cast<std::byte*>(data));
  } else if (block.count > 0) {
    guarded([&] { driver_->download(block.buffer, data); });
  }
}

bool Backend::copy(const Block& from, const Block& to) {
  return from.count == 0 || guarded([&] { return driver_->copy(from.buffer, to.buffer); });
}

void Backend::read_texture(const polykern_texture& texture, const Block& block) {
  guarded([&] { driver_->read_texture(texture, block.buffer); });
}

void Backend::write_texture(const Block& block, polykern_texture& texture) {
  guarded([&] { driver_->write_texture(block.buffer, texture); });
}

std::unique_ptr<Program> Backend::compile(Code& code) {
  std::unique_ptr<Program> program = guarded([&] { return driver_->compile(code); });
  program->changed_inputs = ir::changed_inputs(code.written());
  return program;
}

Moment Backend::launch(const Program& program, const polykern_launch& launch, bool immediate) {
  if (!immediate) {
    const Moment moment = latest();
    if (moment >= kMaxInFlight) settle(moment + 1 - kMaxInFlight);
    if (pool_.has_freed(kFreedBytesToAWait)) settle(last_freeing_.exchange(moment));
  }
  const auto start = [&]() -> Moment {
    const polykern_ticket ticket = program.launch(launch);
    if (ticket.must_wait == 0) return immediate ? 0 : timeline_.add(ticket.id);
    driver_->wait(ticket.id);
    return latest();  // Its inputs may come from any of those.
  };
  return guarded(start, program.changed_inputs.empty());
}

void Backend::settle(Moment moment) {
  if (const std::optional<std::string> failure = timeline_.settle(moment)) {
    const std::string reason = is_gone() ? *failure : "a call failed after it had returned: " + *failure;
    retire(reason);
    throw BackendError(POLYKERN_DEVICE_LOST, reason);
  }
}

void Backend::rescue() {
  pool_.clear();
  settle(latest());
  std::vector<Block> blocks = pool_.device_blocks();
  std::ranges::sort(blocks, {}, &Block::bytes);
  for (std::size_t total = 0; const Block& block : blocks) {
    total += block.bytes();
    if (total > kMaxRescuedBytes) return;
    std::vector<std::byte> bytes(block.bytes());
    download(block, bytes.data());
    rescued_.emplace(block.buffer, std::move(bytes));
  }
}

const std::shared_ptr<Backend>& host() {
  // Never destroyed, since the destructors of a program's statics may use it. It pools nothing: malloc does that.
  static const auto* const kHost =
      new std::shared_ptr<Backend>(std::make_shared<Backend>("reference", make_reference_driver(), 0));
  return *kHost;
}

}  // namespace polykern::core
