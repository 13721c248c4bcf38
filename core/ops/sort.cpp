// Stable sorts, with NaN last and -0 equal to 0.
#include <polykern/operations/arrays.hpp>

#include "core/ops/layout/layout.hpp"
#include "core/ops/radix_sort.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// In shorter rows, counting the digits would be most of the work.
constexpr std::int64_t kShortestOnCpu = 128;
constexpr std::int64_t kShortestOnGpu = 512;

Term goes_before(Term one, Term other) { return (one < other) | (unequal(other, other) & equal(one, one)); }

/// Of the elements, the length of their sorted runs, and after the first iteration their indices.
struct Merge {
  SortResult wanted;

  void operator()(KernelWriter& writer) const {
    const auto at = [&](Term place) { return writer.read(0, {writer.cell(1), place}); };
    const Term x = writer.cell(0);
    const Term length = writer.grid(0);
    const Term run = writer.number(1);
    // A run's length is a power of two.
    const Term rank = x & ((run - 1) | run);
    const Term left = x - rank;
    const Term left_count = lesser(run, length - left);
    const Term right = left + left_count;
    const Term right_count = lesser(run, length - right);

    // Of the `rank` elements that come before this cell's, so many are from the left run.
    const Term from_left = writer.bisect(greater(rank - right_count, 0), lesser(rank, left_count), [&](Term taken) {
      return !goes_before(at(right + (rank - 1 - taken)), at(left + taken));
    });
    const Term from_right = rank - from_left;
    const Term next_left = at(left + from_left);
    const Term next_right = at(right + from_right);
    const Term takes_right =
        (from_left >= left_count) | ((from_right < right_count) & goes_before(next_right, next_left));
    writer.emit(writer.element(0), select(takes_right, next_right, next_left));
    if (wanted == SortResult::elements) return;
    const Term place = select(takes_right, right + from_right, left + from_left);
    writer.emit(Element::i32, writer.arguments() > 2 ? writer.read(2, {writer.cell(1), place}) : place);
  }
};

/// Merges runs of 1, 2, 4 and so on. Each cell finds its own element, so it needs no scatter and runs anywhere.
Tensor merge_sort(const RoutineRunner& run, const Tensor& rows, SortResult wanted) {
  std::vector<Tensor> sorted{rows};
  for (std::int64_t length = 1; length == 1 || length < rows.shape()[1]; length *= 2) {
    RoutineCall call{rows.shape(), {sorted.front(), length}, wanted == SortResult::indices ? 2U : 1U};
    if (sorted.size() > 1) call.arguments.emplace_back(sorted.back());
    sorted = run.all(Merge{wanted}, call);
  }
  return sorted.back();
}

Tensor sort_along(std::string_view operation, const Tensor& tensor, int axis, SortResult wanted) {
  const auto sort_rows = [wanted](const Tensor& rows) {
    constexpr double kPasses = 32;
    const auto sort_with = [&](const RoutineRunner& run) {
      const std::int64_t shortest = run.invocations() == 1 ? kShortestOnCpu : kShortestOnGpu;
      const bool by_digits = run.invocations() > 0 && rows.shape()[1] >= shortest;
      return by_digits ? radix_sort(run, rows, wanted) : merge_sort(run, rows, wanted);
    };
    return RoutineRunner({rows}).by_capability(sort_with, kPasses);
  };
  return on_rows(tensor, Along(operation, tensor.shape(), axis), tensor.shape(), [&](const Tensor& rows) {
    return as_one_step(rows, rows.shape(), wanted == SortResult::indices ? DType::i32 : rows.dtype(), sort_rows);
  });
}

}  // namespace
}  // namespace core::ops

Tensor sort(const Tensor& tensor, int axis) {
  const core::ApiScope scope;
  return core::ops::sort_along("sort", tensor, axis, core::ops::SortResult::elements);
}

Tensor argsort(const Tensor& tensor, int axis) {
  const core::ApiScope scope;
  return core::ops::sort_along("argsort", tensor, axis, core::ops::SortResult::indices);
}

}  // namespace polykern
