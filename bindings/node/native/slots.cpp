#include "bindings/node/native/slots.hpp"

#include <cstdlib>
#include <utility>

namespace polykern::node {
namespace {

/// About what the library allocates for a tensor besides its numbers, and for a kernel with its compiled code.
constexpr std::int64_t kTensorBytes = 512;
constexpr std::int64_t kCodeBytes = 64 << 10;
/// Smaller changes are not worth a call into the engine.
constexpr std::int64_t kReportStep = 256 << 10;
/// A sweep is due after this much growth for each slot that it has to look at.
constexpr std::int64_t kGrowthPerSlot = 128;

std::int64_t bytes_of(const Slots::Content& content) {
  if (const auto* tensor = std::get_if<HeldTensor>(&content))
    return kTensorBytes + static_cast<std::int64_t>(tensor->size_in_bytes());
  return std::holds_alternative<std::monostate>(content) ? 0 : kCodeBytes;
}

}  // namespace

std::uint32_t Slots::add(const Napi::Object& owner) {
  if (unused_.empty()) {
    unused_.push_back(static_cast<std::uint32_t>(slots_.size()));
    slots_.emplace_back();
  }
  const std::uint32_t slot = unused_.back();
  unused_.pop_back();
  slots_[slot].owner = Napi::Weak(owner);
  return slot;
}

void Slots::put_copy(std::uint32_t slot, const PreparedCall::Array& array) {
  Content& content = at(slot);
  auto* held = std::get_if<HeldTensor>(&content);
  (held != nullptr ? *held : content.emplace<HeldTensor>()).assign(array);
  account_for(slots_[slot]);
}

void Slots::account_for(Slot& slot) {
  const std::int64_t bytes = bytes_of(slot.content);
  bytes_ += bytes - std::exchange(slot.bytes, bytes);
  if (std::abs(bytes_ - reported_) < kReportStep) return;
  report();
  if (growth_ > kGrowthPerSlot * std::ssize(slots_)) sweep();
}

void Slots::sweep() {
  for (std::uint32_t slot = 0; slot < slots_.size(); ++slot) {
    Slot& place = slots_[slot];
    if (place.owner.IsEmpty() || !place.owner.Value().IsEmpty()) continue;
    bytes_ -= place.bytes;
    place = {};
    unused_.push_back(slot);
  }
  report();
  growth_ = 0;
}

void Slots::report() {
  const std::int64_t change = bytes_ - std::exchange(reported_, bytes_);
  if (change > 0) growth_ += change;
  Napi::MemoryManagement::AdjustExternalMemory(env_, change);
}

}  // namespace polykern::node
