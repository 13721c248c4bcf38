// Windows over `{rows, columns, channels}`, or `{rows, columns}` for one channel. They keep the type.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/tensor.hpp>

#include <cstdint>
#include <optional>

namespace polykern {

/// The square windows of `max_pool`.
struct PoolOptions {
  /// The length of a side.
  std::int64_t size = 2;
  /// From one window to the next. Left empty, it is `size`.
  std::optional<std::int64_t> stride{};
};

/// The greatest of each window, channel by channel. A side of N becomes floor((N - size) / stride) + 1.
[[nodiscard]] POLYKERN_API Tensor max_pool(const Tensor& image, const PoolOptions& options = {});

/// The square patches of `im2col`.
struct PatchOptions {
  /// The length of a side.
  std::int64_t size = 3;
  /// From one patch to the next.
  std::int64_t stride = 1;
  /// The zeros around each side.
  std::int64_t margin = 0;
};

/// A matrix with one patch a row, in the order row, column, channel. A side of N has
/// ceil((N + 2 margin - size) / stride) + 1 patches, and the last is filled up with zeros.
[[nodiscard]] POLYKERN_API Tensor im2col(const Tensor& image, const PatchOptions& options = {});

}  // namespace polykern
