// Copies the program's own numbers into buffers. Mistakes in them are thrown as `InvalidError`.
#pragma once

#include <polykern/host_array.hpp>
#include <polykern/shape.hpp>

#include <cstdint>
#include <memory>
#include <string>

#include "core/memory/storage.hpp"

namespace polykern::core {

/// The problem with two rows of these lengths.
std::string ragged_rows(std::int64_t one, std::int64_t another);

/// Refuses an array that is ragged.
Shape shape_of(const detail::HostArray& array);

/// Refuses a number of elements that is not the shape's.
void require_count(const Shape& shape, std::size_t count);

/// A copy on `device`, or on the host if that one cannot take it.
SharedBuffer place(const std::shared_ptr<OpenDevice>& device, DType dtype, std::size_t count, const void* data);

/// The same, converted to `dtype`.
SharedBuffer place(const std::shared_ptr<OpenDevice>& device, DType dtype, const detail::HostArray& array);

}  // namespace polykern::core
