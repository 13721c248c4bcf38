#include <polykern/tensor.hpp>

#include <fmt/core.h>

#include "core/convert.hpp"
#include "core/host_data.hpp"
#include "core/storage.hpp"

namespace polykern {

void Tensor::read_bytes(std::span<std::byte> into) const {
  const std::size_t bytes = shape_.count() * size_of(dtype_);
  if (into.size() != bytes) throw InvalidError(fmt::format("the tensor has {} bytes, not {}", bytes, into.size()));
  storage_->read(into.data());
}

void Tensor::read_as(detail::Format format, void* into, std::size_t count) const {
  core::require_count(shape_, count);
  if (format == core::format_of(dtype_)) {
    storage_->read(into);
    return;
  }
  const core::Buffer stored(core::host(), dtype_, count);
  storage_->read(stored.block().address);
  core::convert(core::format_of(dtype_), stored.block().address, format, into, count);
}

void Tensor::write_array(const detail::HostArray& array) const {
  core::require_count(shape_, core::shape_of(array).count());
  storage_->write(core::place(core::host(), dtype_, array));
}

}  // namespace polykern
