#include <polykern/tensor.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/memory/convert.hpp"
#include "core/memory/host_data.hpp"
#include "core/memory/storage.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace {

void read_into(const Tensor& tensor, DType dtype, void* into, const core::Rows& rows) {
  const core::ApiScope scope;
  core::Recorder::refuse("read a tensor");
  const core::Storage& storage = detail::Access::storage(tensor);
  if (dtype == tensor.dtype() && rows.stride == rows.length) return storage.read(into);
  const core::DeviceBuffer stored(core::host_device(), tensor.dtype(), tensor.shape().count());
  storage.read(stored.block().address);
  core::unpack(tensor.dtype(), stored.block().address, rows, dtype, into);
}

std::vector<std::uint8_t> rounded_to_bytes(const Tensor& image) {
  constexpr int kStep = UINT16_MAX / UINT8_MAX;
  std::vector<std::uint8_t> bytes(image.shape().count());
  std::ranges::transform(image.to_vector<std::uint16_t>(), bytes.begin(),
                         [](int level) { return static_cast<std::uint8_t>((level + (kStep / 2)) / kStep); });
  return bytes;
}

}  // namespace

void Tensor::read_bytes(std::span<std::byte> into) const {
  const core::ApiScope scope;
  core::Recorder::refuse("read a tensor");
  const std::size_t bytes = shape_.count() * size_of(dtype_);
  if (into.size() != bytes) throw InvalidError(fmt::format("the tensor has {} bytes, not {}", bytes, into.size()));
  storage_->read(into.data());
}

void Tensor::read_as(DType dtype, void* into, std::size_t count) const {
  core::require_count(shape_, count);
  read_into(*this, dtype, into, core::Rows(shape_));
}

void Tensor::read_rows(DType dtype, void* into, const Shape& shape, std::size_t row_stride) const {
  if (shape != shape_) {
    throw InvalidError(fmt::format("the tensor has the shape {}, and the rows to read it into have {}",
                                   to_string(shape_), to_string(shape)));
  }
  read_into(*this, dtype, into, core::Rows(shape, row_stride));
}

void Tensor::write_array(const detail::HostArray& array) const {
  const core::ApiScope scope;
  core::Recorder::refuse("write to a tensor");
  core::require_count(shape_, core::shape_of(array).count());
  storage_->write(core::place(core::host_device(), dtype_, array));
}

std::vector<std::uint8_t> Tensor::pixels(RowOrder order) const {
  if (!image_) throw InvalidError("the tensor is not an image");
  std::vector<std::uint8_t> bytes = dtype_ == DType::u8 ? to_vector<std::uint8_t>() : rounded_to_bytes(*this);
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
  const core::ApiScope scope;
  core::Recorder::refuse("clear a tensor");
  storage_->write(core::Storage(dtype_, shape_.count()));
}

Tensor Tensor::clone() const {
  const core::ApiScope scope;
  if (core::Recorder* recorder = core::Recorder::current()) return recorder->add_operation(*this, *this);
  Tensor copy = detail::Access::tensor_like(*this, std::make_shared<core::Storage>(nullptr));
  copy.storage_->write(*storage_);
  return copy;
}

void Tensor::release() const {
  const core::ApiScope scope;
  storage_->write(nullptr);
}

}  // namespace polykern
