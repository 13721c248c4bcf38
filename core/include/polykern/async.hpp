// Reading without blocking. It has a header of its own because <future> is slow to compile.
#pragma once

#include <polykern/tensor.hpp>

#include <future>
#include <vector>

namespace polykern {

/// Reads all elements, as they are now, on another thread.
template <NumberOrBool T>
[[nodiscard]] std::future<std::vector<T>> to_vector_async(const Tensor& tensor) {
  return std::async(std::launch::async, [now = tensor.clone()] { return now.to_vector<T>(); });
}

}  // namespace polykern
