#include <polykern/tensor.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "core/access.hpp"
#include "core/convert.hpp"
#include "core/host_data.hpp"
#include "core/pipeline/recorder.hpp"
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
  core::Recorder::refuse("write to a tensor");
  core::require_count(shape_, core::shape_of(array).count());
  storage_->write(core::place(core::host(), dtype_, array));
}

std::vector<std::uint8_t> Tensor::pixels(RowOrder order) const {
  if (!image_) throw InvalidError("the tensor is not an image");
  std::vector<std::uint8_t> bytes = to_vector<std::uint8_t>();
  const std::int64_t rows = shape_[shape_.rank() - 3];
  const std::int64_t row_bytes = shape_[shape_.rank() - 2] * 4;
  for (auto image = bytes.begin(); order == RowOrder::bottom_first && image != bytes.end(); image += rows * row_bytes) {
    for (std::int64_t row = 0; row < rows / 2; ++row) {
      std::swap_ranges(image + (row * row_bytes), image + ((row + 1) * row_bytes),
                       image + ((rows - 1 - row) * row_bytes));
    }
  }
  return bytes;
}

void Tensor::clear() const {
  core::Recorder::refuse("clear a tensor");
  storage_->write(core::Storage(dtype_, shape_.count()));
}

Tensor Tensor::clone() const {
  Tensor twin = detail::Access::tensor_like(*this, std::make_shared<core::Storage>(nullptr));
  twin.storage_->write(*storage_);
  return twin;
}

void Tensor::release() const { storage_->write(nullptr); }

}  // namespace polykern
