#include "core/memory/host_data.hpp"

#include "core/memory/convert.hpp"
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

SharedBuffer place(const std::shared_ptr<OpenDevice>& device, DType dtype, std::size_t count, const void* data) {
  try {
    auto buffer = std::make_shared<const DeviceBuffer>(device, dtype, count);
    device->upload(buffer->block(), data);
    return buffer;
  } catch (const BackendError& error) {
    if (device == host_device()) throw;
    log_info("a tensor is not on {}: {}", device->name(), error.what());
    return place(host_device(), dtype, count, data);
  }
}

SharedBuffer place(const std::shared_ptr<OpenDevice>& device, DType dtype, const detail::HostArray& array) {
  const Shape shape = shape_of(array);
  const std::size_t count = shape.count();
  const Rows rows(shape, array.row_stride);
  if (array.dtype == dtype && rows.stride == rows.length) return place(device, dtype, count, array.data);
  auto converted = std::make_shared<const DeviceBuffer>(host_device(), dtype, count);
  pack(array.dtype, array.data, rows, dtype, converted->block().address);
  return device == host_device() ? converted : place(device, dtype, count, converted->block().address);
}

}  // namespace polykern::core
