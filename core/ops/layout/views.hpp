// For the operations that work on a part of a tensor.
#pragma once

#include <polykern/operations/views.hpp>

#include <optional>
#include <string_view>
#include <vector>

#include "core/memory/layout.hpp"

namespace polykern::core::ops {

/// The part of a shape that slices select. Throws `InvalidError`.
Layout sliced(std::string_view operation, const Shape& shape, const std::vector<Slice>& slices);

/// A view with its axes in the order in which they lie in memory.
struct MemoryOrder {
  /// It is only to be read, and before the operation returns, since borrowed memory is not copied for it.
  Tensor tensor{};
  std::vector<std::size_t> places{};  ///< Of each of the view's axes among those.
};

/// For work that is written to run along rows. Nothing if the axes are in that order, or a pipeline is being recorded.
std::optional<MemoryOrder> in_memory_order(const Tensor& tensor);
/// For such work that cannot take the axes in another order: the tensor itself, or else a dense copy.
inline Tensor with_rows_in_memory(const Tensor& tensor) {
  return in_memory_order(tensor) ? contiguous(tensor) : tensor;
}

}  // namespace polykern::core::ops
