// Operations in which each result depends on the order or the values of many elements.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/tensor.hpp>

#include <cstdint>
#include <optional>

namespace polykern {

/// What `scan` adds up.
struct ScanOptions {
  /// Leaves each element out of its own sum, so that the first is 0.
  bool exclusive = false;
  /// Left empty, the tensor is taken, and given back, as one row.
  std::optional<int> axis{};
};

/// Running sums, of the type that `sum` gives and with its error for integers.
[[nodiscard]] POLYKERN_API Tensor scan(const Tensor& tensor, const ScanOptions& options = {});
/// In rising order along an axis, with NaN last.
[[nodiscard]] POLYKERN_API Tensor sort(const Tensor& tensor, int axis = -1);
/// The i32 places that `sort` takes its elements from. Equal ones, 0 and -0 too, keep their order.
[[nodiscard]] POLYKERN_API Tensor argsort(const Tensor& tensor, int axis = -1);
/// NumPy's `tensor[mask != 0]`: the mask has the tensor's shape, or that of its first axes to pick whole rows. The call
/// waits for the count, so a pipeline cannot hold it.
[[nodiscard]] POLYKERN_API Tensor compact(const Tensor& tensor, const Tensor& mask);

/// The equal bins of `histogram`.
struct HistogramOptions {
  /// How many there are.
  std::int64_t bins = 10;
  /// Left empty, these are the least and the greatest element, which the call waits for.
  std::optional<double> low{};
  std::optional<double> high{};
};

/// The i32 count of each bin. A bin holds its lower edge, and the last its upper one too. NaN is in none.
[[nodiscard]] POLYKERN_API Tensor histogram(const Tensor& tensor, const HistogramOptions& options = {});

}  // namespace polykern
