#include "core/ops/reduce/reductions.hpp"

#include <polykern/operations/layout.hpp>
#include <polykern/operations/linear.hpp>
#include <polykern/operations/reductions.hpp>

#include <algorithm>

#include "core/graph/recorder.hpp"
#include "core/ops/common/exact.hpp"
#include "core/ops/common/operands.hpp"
#include "core/ops/reduce/fold.hpp"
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

/// Each of the fold's parts, in the shape that the reduction gives.
std::vector<Tensor> fold(const RoutineRunner& run, Fold how, const Tensor& tensor, Along along) {
  std::vector<Tensor> parts{tensor};
  const auto shorten = [&](const Along& step) {
    for (Tensor& part : parts) part = reshape(part, {step.outer, step.length, step.inner});
    parts = fold_all(run, how, parts);
    for (Tensor& part : parts) part = reshape(part, step.rest);
  };
  // More elements than one axis holds go a row at a time.
  while (along.length > ir::kMaxAxis) {
    const Along first({}, parts.front().shape(), 0);
    const Along last({}, parts.front().shape(), -1);
    shorten(last.outer <= ir::kMaxAxis ? last : first);
    along = Along({}, parts.front().shape(), {});
  }
  shorten(along);
  return parts;
}

/// The fold's last part, which is of this type.
Tensor reduced(Fold how, const Tensor& tensor, Along along, DType dtype) {
  // Cell kernels are the same for every backend, and a pipeline can fuse them.
  if (!suits_groups(along.length, along.inner)) return fold(RoutineRunner({tensor}), how, tensor, along).back();
  const auto by_capability = [&](const Tensor& parts, const Along& rest) {
    const auto work = [how, rest](const Tensor& given) {
      return RoutineRunner({given}).by_capability(
          [&](const RoutineRunner& run) { return fold(run, how, given, rest).back(); });
    };
    return as_one_step(parts, rest.rest, dtype, work, fmt::format("fold {} {}", static_cast<int>(how), rest.length));
  };
  const std::int32_t lanes = most_lanes(along.length, along.inner);
  if (Recorder::current() == nullptr || has_two_parts(how) || lanes == 1) return by_capability(tensor, along);

  // The first level reads all the elements, so in a pipeline it is one that can take in the stages that make them.
  const Tensor parts =
      fold_once(RoutineRunner({tensor}), how, {reshape(tensor, {along.outer, along.length, 1})}, lanes, kTrees / 2)
          .front();
  along.length = parts.shape()[1];
  return suits_groups(along.length, 1) ? by_capability(parts, along) : reduced(how, parts, along, dtype);
}

Tensor place_of(std::string_view operation, Fold how, const Tensor& tensor, std::optional<int> axis) {
  const Along along = along_elements(operation, tensor, axis);
  require_size(operation, "the number of places", along.length);
  return reduced(how, tensor, along, DType::i32);
}

Tensor mean_of_integers(const Tensor& tensor, const Along& along, DType dtype) {
  return as_one_step(tensor, along.rest, dtype, [along, dtype](const Tensor& given) {
    return RoutineRunner({given}).by_capability([&](const RoutineRunner& run) {
      const Fold how = may_overflow(given.dtype(), along.length) ? Fold::long_sum : Fold::wide_sum;
      const std::vector<Tensor> halves = fold(run, how, given, along);
      RoutineCall call{.cells = along.rest, .arguments = {halves.begin(), halves.end()}, .numbers = Type::u64};
      call.arguments.emplace_back(along.length);
      return run(Quotient{element_of(dtype)}, call);
    });
  });
}

}  // namespace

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
  if (along.length == 0) refuse(operation, "the shape {} has no elements to choose from", to_string(tensor.shape()));
  return along;
}

}  // namespace core::ops

using core::ops::Fold;
using core::ops::place_of;
using core::ops::reduced;

Tensor sum(const Tensor& tensor, std::optional<int> axis) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Along along("sum", tensor.shape(), axis);
  const DType dtype = summed(tensor.dtype());
  if (!may_overflow(tensor.dtype(), along.length)) return reduced(Fold::wide_sum, tensor, along, dtype);
  return as_one_step(tensor, along.rest, dtype, [along](const Tensor& given) {
    return RoutineRunner({given}).by_capability([&](const RoutineRunner& run) {
      const std::vector<Tensor> words = fold(run, Fold::long_sum, given, along);
      require_no_overflow("sum", run(Overflowed{}, {along.rest, {words[0], words[1]}}), words[0].dtype());
      return words[0];
    });
  });
}

Tensor mean(const Tensor& tensor, std::optional<int> axis) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Along along("mean", tensor.shape(), axis);
  const double most = whole_size(tensor);
  const DType dtype = tensor.dtype() == DType::f64 || most > core::kMaxWholeInFloat ? DType::f64 : DType::f32;
  if (most * static_cast<double>(std::max<std::int64_t>(along.length, 1)) > core::kMaxWholeInFloat)
    return mean_of_integers(tensor, along, dtype);
  return standardize(reduced(Fold::real_sum, tensor, along, dtype), 0, along.length);
}

Tensor min(const Tensor& tensor, std::optional<int> axis) {
  const core::ApiScope scope;
  return reduced(Fold::min, tensor, core::ops::along_elements("min", tensor, axis), tensor.dtype());
}

Tensor max(const Tensor& tensor, std::optional<int> axis) {
  const core::ApiScope scope;
  return reduced(Fold::max, tensor, core::ops::along_elements("max", tensor, axis), tensor.dtype());
}

Tensor argmin(const Tensor& tensor, std::optional<int> axis) {
  const core::ApiScope scope;
  return place_of("argmin", Fold::argmin, tensor, axis);
}

Tensor argmax(const Tensor& tensor, std::optional<int> axis) {
  const core::ApiScope scope;
  return place_of("argmax", Fold::argmax, tensor, axis);
}

}  // namespace polykern
