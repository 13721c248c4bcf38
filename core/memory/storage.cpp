#include "core/memory/storage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/bulk_memory.hpp"

namespace polykern::core {
namespace {

/// A device may have to compile a kernel again to work on the program's memory, which a short copy does not pay for.
constexpr std::size_t kLeastBytesInPlace = std::size_t{8} << 20U;

void download(const DeviceBuffer& buffer, Timestamp timestamp, void* into) {
  OpenDevice& device = *buffer.device();
  try {
    device.wait_until(timestamp);
    device.download(buffer.block(), into);
  } catch (const BackendError& error) {
    throw Error(fmt::format("a tensor on {} cannot be read: {}", device.name(), error.what()));
  }
}

[[noreturn]] void refuse_write() {
  throw InvalidError("the tensor is borrowed from a const range, so it cannot change");
}

}  // namespace

void Storage::keep_range() {
  const std::scoped_lock lock(mutex_);
  if (version_.range) require_numbers();
}

void Storage::keep_range_apart_from(const MemoryBlock& memory) {
  const std::scoped_lock lock(mutex_);
  if (version_.range && version_.range->overlaps(memory)) require_numbers();
}

std::optional<MemoryBlock> Storage::borrowed() const {
  const std::scoped_lock lock(mutex_);
  return version_.is_borrowed() ? std::optional(version_.origin->block()) : std::nullopt;
}

bool Storage::aliases(const Storage& other) const {
  if (this == &other) return true;
  const std::optional<MemoryBlock> own = borrowed();
  const std::optional<MemoryBlock> others = own ? other.borrowed() : std::nullopt;
  return others && own->overlaps(*others);
}

bool Storage::holds_alone() const {
  const std::scoped_lock lock(mutex_);
  return version_.origin.use_count() == 1 && !version_.is_borrowed();
}

void Storage::require_writable() const {
  const std::scoped_lock lock(mutex_);
  if (version_.read_only) refuse_write();
}

void Storage::add_to(Demand& demand, std::size_t bytes) const {
  const auto is_on_gpu = [](const SharedBuffer& buffer) {
    return buffer && buffer->block().address == nullptr && buffer->block().count > 0;
  };
  const std::scoped_lock lock(mutex_);
  if (is_on_gpu(version_.origin) || std::ranges::any_of(version_.copies, is_on_gpu)) {
    demand.needs_gpu = true;
  } else if (version_.range || version_.is_borrowed()) {
    ++demand.sent_tensors;
    demand.sent_bytes += static_cast<double>(bytes);
  }
}

SharedBuffer Storage::on(const std::shared_ptr<OpenDevice>& device) {
  const std::scoped_lock lock(mutex_);
  if (version_.range) return range_on(device);
  return version_.is_borrowed() ? lend(device, true) : find_or_copy(device);
}

SharedBuffer Storage::range_on(const std::shared_ptr<OpenDevice>& device) {
  if (const SharedBuffer* copy = find_copy(device)) return *copy;
  if (const std::optional<MemoryBlock> memory = version_.range->as_block();
      memory && memory->bytes() >= kLeastBytesInPlace) {
    if (SharedBuffer same = borrow(device, *memory)) return same;
  }
  return version_.copies.emplace_back(version_.range->copy_on(device));
}

SharedBuffer Storage::lend(const std::shared_ptr<OpenDevice>& device, bool in_place) const {
  const MemoryBlock& memory = version_.origin->block();
  if (SharedBuffer same = in_place ? borrow(device, memory) : nullptr) return same;
  auto copy = std::make_shared<const DeviceBuffer>(device, memory.dtype, memory.count);
  device->upload(copy->block(), memory.address);
  return copy;
}

void Storage::fill(const DeviceBuffer& source, Timestamp timestamp) {
  if (version_.read_only) refuse_write();
  void* memory = version_.origin->block().address;
  if (source.block().address != memory) download(source, timestamp, memory);
}

const SharedBuffer* Storage::find_copy(const std::shared_ptr<OpenDevice>& device) const {
  const auto found = std::ranges::find(version_.copies, device, &DeviceBuffer::device);
  return found != version_.copies.end() ? &*found : nullptr;
}

const SharedBuffer& Storage::find_or_copy(const std::shared_ptr<OpenDevice>& device) {
  require_numbers();
  if (version_.origin->device() == device) return version_.origin;
  const SharedBuffer* copy = find_copy(device);
  return copy != nullptr ? *copy : copy_to(device);
}

SharedBuffer Storage::addressable() const {
  if (version_.origin->block().address != nullptr) return version_.origin;
  for (const SharedBuffer& copy : version_.copies) {
    if (copy->block().address != nullptr) return copy;
  }
  return nullptr;
}

const SharedBuffer& Storage::copy_to(const std::shared_ptr<OpenDevice>& device) {
  const MemoryBlock& origin = version_.origin->block();
  const auto copy = std::make_shared<const DeviceBuffer>(device, origin.dtype, origin.count);
  if (const SharedBuffer source = addressable()) {
    device->upload(copy->block(), source->block().address);
  } else if (copy->block().address != nullptr) {
    download(*version_.origin, version_.timestamp, copy->block().address);
  } else {
    device->upload(copy->block(), copy_to(host_device())->block().address);
  }
  return version_.copies.emplace_back(copy);
}

SharedBuffer Storage::duplicate(const DeviceBuffer& source) {
  OpenDevice& device = *source.device();
  auto copy = std::make_shared<const DeviceBuffer>(source.device(), source.block().dtype, source.block().count);
  if (!device.copy(source.block(), copy->block())) {
    const SharedBuffer near = addressable();
    device.upload(copy->block(), (near ? near : copy_to(host_device()))->block().address);
  }
  return copy;
}

void Storage::read(void* into) const {
  // The lock is not held while the device works, so that other threads can go on making calls with this tensor.
  std::unique_lock lock(mutex_);
  require_numbers();
  const SharedBuffer near = addressable();
  const SharedBuffer origin = version_.origin;
  const Timestamp timestamp = version_.timestamp;
  lock.unlock();
  if (!near) return download(*origin, timestamp, into);
  if (near->block().address == into) return;
  // Host memory can be read even if its device has failed.
  host::copy_memory(into, near->block().address, near->block().bytes());
}

SharedBuffer Storage::readable() const {
  std::unique_lock lock(mutex_);
  require_numbers();
  if (version_.is_borrowed()) return lend(host_device(), false);
  if (SharedBuffer near = addressable()) return near;
  const Version now{version_.origin, version_.timestamp};
  lock.unlock();
  auto copy = std::make_shared<const DeviceBuffer>(host_device(), now.origin->block().dtype, now.origin->block().count);
  download(*now.origin, now.timestamp, copy->block().address);
  return copy;
}

void Storage::write(SharedBuffer origin) {
  const std::scoped_lock lock(mutex_);
  if (origin && version_.is_borrowed()) return fill(*origin, 0);
  version_ = {std::move(origin)};
}

void Storage::write(const Storage& other) {
  if (const std::optional<MemoryBlock> memory = borrowed()) {
    require_writable();
    return other.read(memory->address);
  }
  std::unique_lock others(other.mutex_);
  other.require_numbers();
  Version version = other.version_.is_borrowed() ? Version{other.lend(host_device(), false)} : other.version_;
  others.unlock();
  const std::scoped_lock lock(mutex_);
  version_ = std::move(version);
}

bool Storage::has_numbers() const {
  const std::scoped_lock lock(mutex_);
  return version_.origin != nullptr || version_.zeros || version_.range || version_.lost;
}

void Storage::require_numbers() const {
  if (version_.origin) return;
  if (version_.lost) std::rethrow_exception(version_.lost);
  if (version_.range) {
    version_.origin = version_.range->copy_on(host_device());
    version_.range.reset();
    return;
  }
  if (const std::optional<MemoryBlock> zeros = version_.zeros) {
    version_ = {std::make_shared<const DeviceBuffer>(host_device(), zeros->dtype, zeros->count)};
    std::fill_n(static_cast<std::byte*>(version_.origin->block().address), zeros->bytes(), std::byte{});
    return;
  }
  throw InvalidError(
      "a tensor has no numbers: it was released, or it only stands for a value in a pipeline's recording");
}

Storage::Change::Change(Storage& storage, const std::shared_ptr<OpenDevice>& device, bool may_corrupt)
    : storage_(&storage), lock_(storage.mutex_) {
  if (storage.version_.is_borrowed()) {
    if (storage.version_.read_only) refuse_write();
    buffer_ = storage.lend(device, !may_corrupt);
    return;
  }
  const SharedBuffer& held = storage.find_or_copy(device);
  const bool in_place = held.use_count() == 1 && (!may_corrupt || !storage.version_.copies.empty());
  // Unlike the count, this copy of the pointer orders what follows after the reads of those who have let go.
  buffer_ = held;
  if (!in_place) buffer_ = storage.duplicate(*buffer_);
}

void Storage::Change::commit(Timestamp timestamp) {
  if (storage_->version_.is_borrowed()) return storage_->fill(*buffer_, timestamp);
  storage_->version_ = {buffer_, timestamp};
}

void Storage::Change::abandon(const std::string& reason) {
  Version& version = storage_->version_;
  std::erase(version.copies, buffer_);
  if (version.origin != buffer_ && !buffer_->block().borrowed) return;
  if (version.copies.empty()) {
    version = {.lost =
                   std::make_exception_ptr(Error("a tensor was lost, as a call failed while changing it: " + reason))};
    return;
  }
  version.origin = std::move(version.copies.back());
  version.copies.pop_back();
  version.timestamp = 0;
}

}  // namespace polykern::core
