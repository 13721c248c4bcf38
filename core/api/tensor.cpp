#include <polykern/tensor.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/kernel/logical_device.hpp"
#include "core/memory/convert.hpp"
#include "core/memory/host_data.hpp"
#include "core/memory/storage.hpp"
#include "core/process/api_scope.hpp"
#include "host/bulk_memory.hpp"

namespace polykern {
namespace {

/// A transfer of a tensor counts in the profiles of its own `Device`.
core::Subject subject_for(const Tensor& tensor) {
  return {.name = core::current_subject().name, .device = detail::Access::device(tensor).get()};
}

void read_into(const Tensor& tensor, DType dtype, void* into, const core::Rows& rows) {
  const core::ApiScope scope;
  const core::SubjectScope subject(subject_for(tensor));
  core::Recorder::refuse("read a tensor");
  const core::Storage& storage = detail::Access::storage(tensor);
  if (const auto& device = detail::Access::device(tensor)) device->placement.note_read(detail::Access::bytes(tensor));
  if (dtype == tensor.dtype() && rows.stride == rows.length) return storage.read(into);
  core::unpack(tensor.dtype(), storage.readable()->block().address, rows, dtype, into);
}

std::vector<std::uint8_t> rounded_to_bytes(const Tensor& image) {
  constexpr int kStep = UINT16_MAX / UINT8_MAX;
  std::vector<std::uint8_t> bytes(image.shape().count());
  std::ranges::transform(image.to_vector<std::uint16_t>(), bytes.begin(),
                         [](int level) { return static_cast<std::uint8_t>((level + (kStep / 2)) / kStep); });
  return bytes;
}

}  // namespace

const std::shared_ptr<core::Storage>& Tensor::storage() const {
  if (!storage_) throw InvalidError("a Tensor has no value: nothing was assigned to it, or it was moved from");
  return storage_;
}

void Tensor::read_bytes(std::span<std::byte> into) const {
  const core::ApiScope scope;
  const std::size_t bytes = detail::Access::bytes(*this);
  if (into.size() != bytes) throw InvalidError(fmt::format("the tensor has {} bytes, not {}", bytes, into.size()));
  read_into(*this, dtype_, into.data(), core::Rows(shape_));
}

void Tensor::prepare_memory(void* memory, std::size_t bytes) { host::prefer_huge_pages(memory, bytes); }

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
  const core::SubjectScope subject(subject_for(*this));
  core::Recorder::refuse("write to a tensor");
  core::require_count(shape_, core::shape_of(array).count());
  if (!storage()->borrowed()) {
    const auto& home = device_ ? device_->placement.home_for(detail::Access::bytes(*this)) : core::host_device();
    return storage()->write(core::place(home, dtype_, array));
  }
  // A conversion may fail part of the way through, so only a plain copy goes straight into the program's memory.
  const std::optional<core::MemoryBlock> plain = core::RangeView(array, dtype_).as_block();
  storage()->write(plain ? core::borrow(core::host_device(), *plain) : core::place(core::host_device(), dtype_, array));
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
  storage()->write(core::Storage(dtype_, shape_.count()));
}

Tensor Tensor::clone() const {
  const core::ApiScope scope;
  if (core::Recorder* recorder = core::Recorder::current()) return recorder->add_operation(*this, *this);
  Tensor copy = detail::Access::tensor_like(*this, std::make_shared<core::Storage>(nullptr));
  copy.storage()->write(*storage());
  return copy;
}

void Tensor::release() const {
  const core::ApiScope scope;
  storage()->write(nullptr);
}

}  // namespace polykern
