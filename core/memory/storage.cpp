#include "core/memory/storage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/profile/collector.hpp"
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

void allow_write(std::string_view why_read_only) {
  if (!why_read_only.empty()) throw InvalidError(fmt::format("{}, so it cannot change", why_read_only));
}

bool is_addressable(const DeviceBuffer& buffer) { return buffer.block().address != nullptr; }

bool is_any_buffer(const DeviceBuffer& /*buffer*/) { return true; }

}  // namespace

Storage::Storage(SharedBuffer origin, Timestamp timestamp)
    : version_{std::move(origin), timestamp},
      is_plain_(version_.origin && is_addressable(*version_.origin) && !version_.is_borrowed()) {}

Storage::Storage(const BorrowedMemory& memory, bool writable, std::shared_ptr<void> owner) {
  const auto both = std::make_shared<std::pair<std::shared_ptr<void>, SharedBuffer>>(
      std::move(owner), borrow(host_device(), memory.span));
  version_.origin = {both, both->second.get()};
  if (!writable) version_.why_read_only = "the tensor is borrowed from a const range";
  if (!memory.layout) return;
  if (memory.repeats_elements()) version_.why_read_only = "the tensor is borrowed with strides that repeat elements";
  version_.view = std::make_shared<const View>(View{std::make_shared<Storage>(version_.origin), *memory.layout, true});
}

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

std::optional<MemoryBlock> Storage::borrowed_densely() const {
  const std::optional<BorrowedMemory> own = memory();
  return own && !own->layout ? std::optional(own->span) : std::nullopt;
}

std::optional<BorrowedMemory> Storage::memory() const {
  const std::scoped_lock lock(mutex_);
  if (!version_.is_borrowed()) return std::nullopt;
  return BorrowedMemory{version_.origin->block(), version_.view ? std::optional(version_.view->layout) : std::nullopt};
}

bool Storage::aliases(const Storage& other) const {
  if (this == &other) return true;
  const std::optional<BorrowedMemory> own = memory();
  const std::optional<BorrowedMemory> others = own ? other.memory() : std::nullopt;
  return others && own->overlaps(*others);
}

bool Storage::holds_alone() const {
  const std::scoped_lock lock(mutex_);
  return version_.origin.use_count() == 1 && !version_.is_borrowed();
}

void Storage::require_writable() const {
  const std::scoped_lock lock(mutex_);
  allow_write(version_.why_read_only);
}

bool Storage::is_writable() const {
  const std::scoped_lock lock(mutex_);
  return version_.why_read_only.empty();
}

void Storage::add_to(Demand& demand, std::size_t bytes) const {
  if (is_plain_) return;
  const auto is_on_gpu = [](const DeviceBuffer& buffer) { return !is_addressable(buffer) && buffer.block().count > 0; };
  const std::scoped_lock lock(mutex_);
  if (version_.view) {
    version_.view->base->add_to(demand, version_.origin ? version_.origin->block().bytes() : bytes);
  } else if ((version_.origin && is_on_gpu(*version_.origin)) || version_.find_copy(is_on_gpu)) {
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
  if (SharedBuffer copy = find_copy(device)) return copy;
  if (const std::optional<MemoryBlock> memory = version_.range->as_block();
      memory && memory->bytes() >= kLeastBytesInPlace) {
    if (SharedBuffer same = borrow(device, *memory)) return same;
  }
  return keep_copy(version_.range->copy_on(device));
}

SharedBuffer Storage::lend(const std::shared_ptr<OpenDevice>& device, bool in_place) const {
  const MemoryBlock& memory = version_.origin->block();
  if (version_.view) return gather(memory, version_.view->layout, device);
  if (SharedBuffer same = in_place ? borrow(device, memory) : nullptr) return same;
  auto copy = std::make_shared<const DeviceBuffer>(device, memory.dtype, memory.count);
  device->upload(copy->block(), memory.address);
  return copy;
}

void Storage::fill(const DeviceBuffer& source, Timestamp timestamp, bool from_base) {
  allow_write(version_.why_read_only);
  const MemoryBlock& memory = version_.origin->block();
  const bool is_same_shape = from_base || !version_.view;
  if (is_same_shape && source.block().address == memory.address) return;
  if (!version_.view) return download(source, timestamp, memory.address);
  // The gaps are not the tensor's, so only the elements are written.
  std::optional<DeviceBuffer> near;
  if (!is_addressable(source) || source.block().overlaps(memory))
    download(source, timestamp, near.emplace(host_device(), memory.dtype, source.block().count).block().address);
  const Layout& layout = version_.view->layout;
  copy_elements(memory.dtype, (near ? *near : source).block().address, from_base ? layout : Layout::of(layout.shape),
                memory.address, layout);
}

SharedBuffer Storage::find_copy(const std::shared_ptr<OpenDevice>& device) const {
  return version_.find_copy([&](const DeviceBuffer& copy) { return copy.device() == device; });
}

SharedBuffer Storage::keep_copy(SharedBuffer copy) {
  is_plain_ = false;
  if (!version_.copies) version_.copies = std::make_shared<Copies>();
  version_.copies->add(copy);
  return copy;
}

SharedBuffer Storage::find_or_copy(const std::shared_ptr<OpenDevice>& device) {
  require_numbers();
  if (version_.origin->device() == device) return version_.origin;
  const SharedBuffer copy = find_copy(device);
  return copy ? copy : copy_to(device);
}

SharedBuffer Storage::addressable() const {
  return is_addressable(*version_.origin) ? version_.origin : version_.find_copy(is_addressable);
}

SharedBuffer Storage::copy_to(const std::shared_ptr<OpenDevice>& device) {
  const MemoryBlock& origin = version_.origin->block();
  const auto copy = std::make_shared<const DeviceBuffer>(device, origin.dtype, origin.count);
  if (const SharedBuffer source = addressable()) {
    device->upload(copy->block(), source->block().address);
  } else if (copy->block().address != nullptr) {
    download(*version_.origin, version_.timestamp, copy->block().address);
  } else {
    device->upload(copy->block(), copy_to(host_device())->block().address);
  }
  return keep_copy(copy);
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
  if (const std::shared_ptr<const View> view = version_.view) {
    lock.unlock();
    return read(*view, into);
  }
  require_numbers();
  const SharedBuffer near = addressable();
  const SharedBuffer origin = version_.origin;
  const Timestamp timestamp = version_.timestamp;
  lock.unlock();
  if (!near) return download(*origin, timestamp, into);
  if (near->block().address == into) return;
  // Host memory can be read even if its device has failed.
  const MemoryBlock& from = near->block();
  profiled(Profile::Kind::copy, kHostMemory, from.bytes(),
           [&] { host::copy_memory(into, from.address, from.bytes()); });
}

SharedBuffer Storage::readable() const {
  std::unique_lock lock(mutex_);
  if (version_.is_borrowed()) return lend(host_device(), false);
  if (const std::shared_ptr<const View> view = version_.view) {
    lock.unlock();
    return dense(*view)->readable();
  }
  require_numbers();
  if (SharedBuffer near = addressable()) return near;
  const Version now{version_.origin, version_.timestamp};
  lock.unlock();
  auto copy = std::make_shared<const DeviceBuffer>(host_device(), now.origin->block().dtype, now.origin->block().count);
  download(*now.origin, now.timestamp, copy->block().address);
  return copy;
}

void Storage::write(SharedBuffer origin) {
  Version old;  // The owner of borrowed memory is the program's own code, which must not run under the lock.
  const std::scoped_lock lock(mutex_);
  if (origin && version_.is_borrowed()) return fill(*origin, 0);
  is_plain_ = false;
  old = std::exchange(version_, {std::move(origin)});
}

void Storage::write(const Storage& other) {
  if (const std::optional<BorrowedMemory> own = memory()) {
    require_writable();
    return own->layout ? write(other.readable()) : other.read(own->span.address);
  }
  std::unique_lock others(other.mutex_);
  Version version = other.snapshot();
  others.unlock();
  const std::scoped_lock lock(mutex_);
  is_plain_ = false;
  version_ = std::move(version);
}

Storage::Version Storage::snapshot() const {
  if (version_.is_borrowed()) return {lend(host_device(), false)};
  if (version_.view) return version_;
  require_numbers();
  is_plain_ = false;
  if (!version_.copies) version_.copies = std::make_shared<Copies>();
  return version_;
}

bool Storage::has_numbers() const {
  const std::scoped_lock lock(mutex_);
  return version_.origin != nullptr || version_.zeros || version_.range || version_.view || version_.lost;
}

void Storage::require_numbers() const {
  if (version_.origin) return;
  if (version_.lost) std::rethrow_exception(version_.lost);
  if (version_.view) {
    version_ = dense(*version_.view)->version_;
    return;
  }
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

Storage::Change::Change(Storage& storage, const std::shared_ptr<OpenDevice>& device, bool may_corrupt,
                        const View* through)
    : storage_(&storage), lock_(storage.mutex_), is_base_(through != nullptr) {
  storage.is_plain_ = false;
  const Version& version = storage.version_;
  if (is_base_ && !version.is_borrowed()) throw InvalidError("a tensor was released during a call that changes it");
  if (version.is_borrowed()) {
    allow_write(version.why_read_only);
    buffer_ = (is_base_ ? *through->base : storage).lend(device, !may_corrupt);
    return;
  }
  const SharedBuffer held = storage.find_or_copy(device);
  const bool is_its_own = held.use_count() == 2 && (held == version.origin || version.copies.use_count() == 1);
  const bool in_place = is_its_own && (!may_corrupt || version.find_copy(is_any_buffer));
  // Unlike the count, this copy of the pointer orders what follows after the reads of those who have let go.
  buffer_ = held;
  if (!in_place) buffer_ = storage.duplicate(*buffer_);
}

void Storage::Change::commit(Timestamp timestamp) {
  if (storage_->version_.is_borrowed()) return storage_->fill(*buffer_, timestamp, is_base_);
  storage_->version_ = {buffer_, timestamp};
}

void Storage::Change::abandon(const std::string& reason) {
  Version& version = storage_->version_;
  if (version.copies) version.copies->remove(buffer_);
  if (version.origin != buffer_ && !buffer_->block().borrowed) return;
  const SharedBuffer copy = version.find_copy(is_any_buffer);
  if (!copy) {
    version = {.lost =
                   std::make_exception_ptr(Error("a tensor was lost, as a call failed while changing it: " + reason))};
    return;
  }
  version.copies->remove(copy);
  version.origin = copy;
  version.timestamp = 0;
}

}  // namespace polykern::core
