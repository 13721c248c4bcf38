#include "core/memory/host_data.hpp"

#include <algorithm>

#include "core/process/log.hpp"

namespace polykern::core {

std::string ragged_rows(std::int64_t one, std::int64_t another) {
  return fmt::format("the array is ragged: one row has length {} and another {}", one, another);
}

Shape shape_of(const detail::HostArray& array) {
  if (array.ragged) throw InvalidError(ragged_rows(array.ragged->front(), array.ragged->back()));
  return Shape(array.sizes);
}

void require_count(const Shape& shape, std::size_t count) {
  if (count == shape.count()) return;
  throw InvalidError(fmt::format("the shape {} has {} elements, not {}", to_string(shape), shape.count(), count));
}

RangeView::RangeView(detail::HostArray array, DType dtype)
    : array_(std::move(array)), dtype_(dtype), rows_(shape_of(array_), array_.row_stride) {
  if (!array_.rows.empty()) rows_ = {array_.rows.size(), rows_.length / array_.rows.size()};
}

std::optional<MemoryBlock> RangeView::as_block() const {
  if (array_.dtype != dtype_ || !array_.rows.empty() || rows_.stride != rows_.length) return std::nullopt;
  return MemoryBlock{.address = const_cast<void*>(array_.data), .dtype = dtype_, .count = rows_.count * rows_.length};
}

bool RangeView::overlaps(const MemoryBlock& memory) const {
  const auto meets = [&](const void* start, std::size_t count) {
    return memory.overlaps({.address = const_cast<void*>(start), .dtype = array_.dtype, .count = count});
  };
  if (array_.rows.empty()) return meets(array_.data, rows_.count * rows_.stride);
  return std::ranges::any_of(array_.rows, [&](const void* row) { return meets(row, rows_.length); });
}

SharedBuffer RangeView::copy_on(const std::shared_ptr<OpenDevice>& device) const {
  auto buffer = std::make_shared<const DeviceBuffer>(device, dtype_, rows_.count * rows_.length);
  const MemoryBlock& block = buffer->block();
  if (const std::optional<MemoryBlock> memory = as_block()) {
    device->upload(block, memory->address);
  } else if (block.address == nullptr && device != host_device()) {
    device->upload(block, copy_on(host_device())->block().address);
  } else if (array_.rows.empty()) {
    pack(array_.dtype, array_.data, rows_, dtype_, block.address);
  } else {
    pack(array_.dtype, array_.rows, rows_.length, dtype_, block.address);
  }
  return buffer;
}

SharedBuffer place(const std::shared_ptr<OpenDevice>& device, DType dtype, const detail::HostArray& array) {
  try {
    return RangeView(array, dtype).copy_on(device);
  } catch (const BackendError& error) {
    if (device == host_device()) throw;
    log_info("a tensor is not on {}: {}", device->name(), error.what());
    return place(host_device(), dtype, array);
  }
}

}  // namespace polykern::core
