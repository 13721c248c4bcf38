#include "core/ops/sort.hpp"

#include <polykern/operations.hpp>

#include "core/ops/layout.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// In shorter rows, counting the digits would be most of the work.
constexpr std::int64_t kShortestOnCpu = 128;
constexpr std::int64_t kShortestOnGpu = 512;

Tensor sorted(std::string_view operation, const Tensor& tensor, int axis, SortResult wanted) {
  const auto sort_rows = [wanted](const Tensor& rows) {
    return RoutineRunner({rows}).by_capability([&](const RoutineRunner& run) {
      const std::int64_t shortest = run.invocations() == 1 ? kShortestOnCpu : kShortestOnGpu;
      const bool by_digits = run.invocations() > 0 && rows.shape()[1] >= shortest;
      return by_digits ? radix_sort(run, rows, wanted) : merge_sort(run, rows, wanted);
    });
  };
  return on_rows(tensor, Along(operation, tensor.shape(), axis), tensor.shape(), [&](const Tensor& rows) {
    return as_one_step(rows, rows.shape(), wanted == SortResult::indices ? DType::i32 : rows.dtype(), sort_rows);
  });
}

}  // namespace
}  // namespace core::ops

Tensor sort(const Tensor& tensor, int axis) {
  const core::ApiScope scope;
  return core::ops::sorted("sort", tensor, axis, core::ops::SortResult::elements);
}

Tensor argsort(const Tensor& tensor, int axis) {
  const core::ApiScope scope;
  return core::ops::sorted("argsort", tensor, axis, core::ops::SortResult::indices);
}

}  // namespace polykern
