#include "core/ops/reduce/reductions.hpp"

#include <polykern/operations/elementwise.hpp>
#include <polykern/operations/layout.hpp>
#include <polykern/operations/reductions.hpp>

#include <algorithm>
#include <utility>

#include "core/graph/recorder.hpp"
#include "core/ops/common/exact.hpp"
#include "core/ops/common/operands.hpp"
#include "core/ops/layout/views.hpp"
#include "core/ops/reduce/fold.hpp"
#include "core/ops/reduce/fold_loop.hpp"
#include "core/ops/reduce/memory_order.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// The high half of a sum that fits its low one.
Term sign_of(Term low) { return select(low < 0, low.to(Type::i64).like(-1), 0); }

/// Of a long sum's halves.
struct Overflowed {
  void operator()(KernelWriter& writer) const {
    const Terms at = writer.indices(writer.rank(0));
    writer.emit(Element::i32, select(equal(writer.read(1, at), sign_of(writer.read(0, at))), writer.whole(0), 1));
  }
};

/// Of a sum of integers, its high half if it is a long one, and their count.
struct Quotient {
  Element result;

  void operator()(KernelWriter& writer) const {
    const Terms at = writer.indices(writer.rank(0));
    const Term low = writer.read(0, at);
    const Term high = writer.arguments() > 2 ? writer.read(1, at) : sign_of(low);
    writer.emit(result, nearest_quotient(writer, low, high, writer.number(writer.arguments() - 1), value_type(result)));
  }
};

/// Of a long product's parts. A value that wrapped is off by 2^64 or more.
struct ProductOverflowed {
  void operator()(KernelWriter& writer) const {
    const Terms at = writer.indices(writer.rank(0));
    const Term gap = abs(writer.read(1, at) - writer.read(0, at).to(Type::f32));
    writer.emit(Element::i32, select(gap < 0x1p63, writer.whole(0), 1));
  }
};

/// Of the places that a search has found so far, as [outer, length, inner], and how many it chose each from. They then
/// count along the middle axis too.
struct Renumbered {
  void operator()(KernelWriter& writer) const {
    const Terms at = writer.indices(3);
    writer.emit(Element::i32, (at[1] * writer.number(1)) + writer.read(0, at, true));
  }
};

/// Each of the fold's parts, in the shape that the reduction gives.
std::vector<Tensor> fold(const RoutineRunner& run, Fold how, const Tensor& tensor, const ReducedShape& shape,
                         std::optional<double> divisor = {}) {
  std::vector<Tensor> parts{tensor};
  std::int64_t searched = 1;
  for (const Along& step : shape.steps) {
    for (Tensor& part : parts) part = reshape(part, {step.outer, step.length, step.inner});
    if (is_search(how) && parts.size() > 1)
      parts[1] =
          run(Renumbered{}, {.cells = parts[1].shape(), .arguments = {parts[1], searched}, .numbers = Type::i32});
    if (is_search(how)) searched *= step.length;
    parts = fold_all(run, how, std::move(parts), &step == &shape.steps.back() ? divisor : std::nullopt);
  }
  for (Tensor& part : parts) part = reshape(part, shape.result);
  return parts;
}

/// The fold's first part. It waits for a routine that says from both parts where that overflowed.
template <typename Check>
Tensor checked(std::string_view operation, Fold how, const Tensor& tensor, const ReducedShape& shape) {
  return as_one_step(tensor, shape.result, summed(tensor.dtype()), [=](const Tensor& given) {
    return RoutineRunner({given}).by_capability([&](const RoutineRunner& run) {
      const std::vector<Tensor> parts = fold(run, how, given, shape);
      require_no_overflow(operation, run(Check{}, {shape.result, {parts[0], parts[1]}}), parts[0].dtype());
      return parts[0];
    });
  });
}

Tensor mean_of_integers(const Tensor& tensor, const ReducedShape& shape, DType dtype) {
  return as_one_step(tensor, shape.result, dtype, [shape, dtype](const Tensor& given) {
    return RoutineRunner({given}).by_capability([&](const RoutineRunner& run) {
      const Fold how = may_overflow(given.dtype(), shape.length) ? Fold::long_sum : Fold::wide_sum;
      const std::vector<Tensor> halves = fold(run, how, given, shape);
      RoutineCall call{.cells = shape.result, .arguments = {halves.begin(), halves.end()}, .numbers = Type::u64};
      call.arguments.emplace_back(shape.length);
      return run(Quotient{element_of(dtype)}, call);
    });
  });
}

void require_elements(std::string_view operation, const Tensor& tensor, std::int64_t length) {
  if (length == 0) refuse(operation, "the shape {} has no elements to choose from", to_string(tensor.shape()));
}

/// Of the least or the greatest element, or of its place.
Tensor chosen(std::string_view operation, Fold how, const Tensor& tensor, const ReduceOptions& options) {
  const auto choose = [operation, how](const Tensor& x, ReducedShape shape) {
    require_elements(operation, x, shape.length);
    if (is_search(how)) require_size(operation, "the number of places", shape.length);
    return reduced(how, x, std::move(shape));
  };
  return in_memory_order(operation, tensor, options, choose, is_search(how));
}

}  // namespace

Tensor reduced(Fold how, const Tensor& tensor, ReducedShape shape, std::optional<double> divisor) {
  if (suits_loop(how, tensor, shape)) return fold_in_loop(how, tensor, shape, divisor);
  const RoutineRunner runner({tensor});
  Along& first = shape.steps.front();
  // Cell kernels are the same for every backend, and a pipeline can fuse them.
  if (!suits_groups(first.length, first.inner)) return fold(runner, how, tensor, shape, divisor).back();

  // The first level reads all the elements, so in a pipeline it is one that can take in the stages that make them.
  Tensor terms = tensor;
  const std::int32_t lanes = most_lanes(first.length, 1);
  if (Recorder::current() != nullptr && !has_two_parts(how) && lanes > 1) {
    terms = fold_once(runner, how, {reshape(tensor, {first.outer, first.length, 1})}, lanes, kTrees / 2).front();
    first.length = terms.shape()[1];
    if (!suits_groups(first.length, 1)) return fold(runner, how, terms, shape, divisor).back();
  }
  std::string key = fmt::format("fold {} {}", static_cast<int>(how), divisor.value_or(1));
  for (const Along& step : shape.steps) key += fmt::format(" {} {}", step.length, step.inner);
  const auto work = [=](const Tensor& given) {
    return RoutineRunner({given}).by_capability(
        [&](const RoutineRunner& run) { return fold(run, how, given, shape, divisor).back(); });
  };
  const auto dtype = static_cast<DType>(FoldRule{how, element_of(tensor.dtype())}.results().back());
  return as_one_step(terms, shape.result, is_logical(how) ? DType::boolean : dtype, work, std::move(key));
}

bool may_overflow(DType dtype, std::int64_t count) {
  if (is_real(dtype)) return false;
  const WholeRange terms = whole_range(dtype);
  const WholeRange room = whole_range(summed(dtype));
  return terms.high * count > room.high || terms.low * count < room.low;
}

void require_no_overflow(std::string_view operation, const Tensor& flags, DType result) {
  if (flags.shape().count() == 0 || max(flags).item<int>() == 0) return;
  refuse(operation, "the result does not fit {}; use f32 or f64 in place of the integers", to_string(result));
}

Along along_elements(std::string_view operation, const Tensor& tensor, std::optional<int> axis) {
  const Along along(operation, tensor.shape(), axis);
  require_elements(operation, tensor, along.length);
  return along;
}

}  // namespace core::ops

using core::ops::chosen;
using core::ops::Fold;
using core::ops::in_memory_order;
using core::ops::reduced;
using core::ops::ReducedShape;

Tensor sum(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  using namespace core::ops;
  return in_memory_order("sum", tensor, options, [](const Tensor& x, ReducedShape shape) {
    if (may_overflow(x.dtype(), shape.length)) return checked<Overflowed>("sum", Fold::long_sum, x, shape);
    return reduced(x.dtype() == DType::boolean ? Fold::count : Fold::wide_sum, x, std::move(shape));
  });
}

Tensor prod(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  using namespace core::ops;
  return in_memory_order("prod", tensor, options, [](const Tensor& x, const ReducedShape& shape) {
    if (is_real(x.dtype())) return reduced(Fold::product, x, shape);
    if (x.dtype() == DType::boolean) return astype(reduced(Fold::all, x, shape), DType::i64);
    return checked<ProductOverflowed>("prod", Fold::long_product, x, shape);
  });
}

Tensor mean(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  using namespace core::ops;
  return in_memory_order("mean", tensor, options, [](const Tensor& x, ReducedShape shape) {
    const auto count = static_cast<double>(shape.length);
    const double most = whole_size(x);
    if (most * std::max(count, 1.0) > core::kMaxWholeInFloat)
      return mean_of_integers(x, shape, most > core::kMaxWholeInFloat ? DType::f64 : DType::f32);
    return reduced(Fold::real_sum, x, std::move(shape), count);
  });
}

Tensor min(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  return chosen("min", tensor.dtype() == DType::boolean ? Fold::all : Fold::min, tensor, options);
}

Tensor max(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  return chosen("max", tensor.dtype() == DType::boolean ? Fold::any : Fold::max, tensor, options);
}

Tensor argmin(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  return chosen("argmin", Fold::argmin, tensor, options);
}

Tensor argmax(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  return chosen("argmax", Fold::argmax, tensor, options);
}

Tensor any(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  return in_memory_order("any", tensor, options,
                         [](const Tensor& x, ReducedShape shape) { return reduced(Fold::any, x, std::move(shape)); });
}

Tensor all(const Tensor& tensor, const ReduceOptions& options) {
  const core::ApiScope scope;
  return in_memory_order("all", tensor, options,
                         [](const Tensor& x, ReducedShape shape) { return reduced(Fold::all, x, std::move(shape)); });
}

}  // namespace polykern
