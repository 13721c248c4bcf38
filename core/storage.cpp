#include "core/storage.hpp"

#include <fmt/core.h>

namespace polykern::core {
namespace {

void download(const Buffer& buffer, Moment moment, void* into) {
  Backend& backend = *buffer.backend();
  try {
    backend.settle(moment);
    backend.download(buffer.block(), into);
  } catch (const BackendError& error) {
    throw Error(fmt::format("a tensor on {} cannot be read: {}", backend.name(), error.what()));
  }
}

}  // namespace

SharedBuffer Storage::on(const std::shared_ptr<Backend>& backend) {
  const std::scoped_lock lock(mutex_);
  require_numbers();
  if (version_.origin->backend() == backend) return version_.origin;
  for (const SharedBuffer& copy : version_.copies) {
    if (copy->backend() == backend) return copy;
  }
  return copy_to(backend);
}

SharedBuffer Storage::addressable() const {
  if (version_.origin->block().address != nullptr) return version_.origin;
  for (const SharedBuffer& copy : version_.copies) {
    if (copy->block().address != nullptr) return copy;
  }
  return nullptr;
}

SharedBuffer Storage::copy_to(const std::shared_ptr<Backend>& backend) {
  const Block& origin = version_.origin->block();
  const auto copy = std::make_shared<const Buffer>(backend, origin.dtype, origin.count);
  if (const SharedBuffer source = addressable()) {
    backend->upload(copy->block(), source->block().address);
  } else if (copy->block().address != nullptr) {
    download(*version_.origin, version_.moment, copy->block().address);
  } else {
    backend->upload(copy->block(), copy_to(host())->block().address);
  }
  return version_.copies.emplace_back(copy);
}

void Storage::read(void* into) const {
  // The lock is not held while the device works, so that other threads can go on making calls with this tensor.
  std::unique_lock lock(mutex_);
  require_numbers();
  const SharedBuffer near = addressable();
  const SharedBuffer source = near ? near : version_.origin;
  const Moment moment = near ? 0 : version_.moment;
  lock.unlock();
  download(*source, moment, into);
}

void Storage::write(SharedBuffer origin) {
  const std::scoped_lock lock(mutex_);
  version_ = {std::move(origin)};
}

void Storage::write(const Storage& other) {
  std::unique_lock others(other.mutex_);
  other.require_numbers();
  Version version = other.version_;
  others.unlock();
  const std::scoped_lock lock(mutex_);
  version_ = std::move(version);
}

bool Storage::has_numbers() const {
  const std::scoped_lock lock(mutex_);
  return version_.origin != nullptr;
}

void Storage::require_numbers() const {
  if (version_.origin) return;
  throw InvalidError(
      "a tensor has no numbers: it was released, or it only stands for a value in a pipeline's recording");
}

}  // namespace polykern::core
