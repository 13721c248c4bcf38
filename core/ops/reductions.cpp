#include "core/ops/reductions.hpp"

#include <polykern/operations.hpp>

#include "core/ops/fold.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// Whether a long sum's high word is more than the sign of its low one.
struct Overflowed {
  void operator()(Draft& draft) const {
    const Terms at = draft.indices_in(0);
    const Term sign = select(draft.read(0, at) < 0, draft.whole(-1), 0);
    draft.emit(Element::i32, select(equal(draft.read(1, at), sign), sign.like(0), 1));
  }
};

/// Each of the fold's parts, in the shape that the reduction gives.
std::vector<Tensor> fold(const Runner& run, Fold how, const Tensor& tensor, Along along) {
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
Tensor reduced(Fold how, const Tensor& tensor, const Along& along, DType dtype) {
  const auto with = [how, along](const Runner& run, const Tensor& given) {
    return fold(run, how, given, along).back();
  };
  // Cell kernels are the same for every backend, and a pipeline can fuse them.
  if (!suits_groups(along.length, along.inner)) return with(Runner({tensor}), tensor);
  return as_one_step(tensor, along.rest, dtype, [with](const Tensor& given) {
    return Runner({given}).by_capability([&](const Runner& run) { return with(run, given); });
  });
}

Tensor place_of(std::string_view operation, Fold how, const Tensor& tensor, std::optional<int> axis) {
  const Along along = along_elements(operation, tensor, axis);
  require_size(operation, "the number of places", along.length);
  return reduced(how, tensor, along, DType::i32);
}

}  // namespace

bool may_overflow(DType dtype, std::int64_t count) {
  if (is_real(dtype) || count == 0) return false;
  const ir::Bounds room = bounds_of(widened(dtype));
  return bounds_of(dtype).high > room.high / count || bounds_of(dtype).low < room.low / count;
}

void require_no_overflow(std::string_view operation, const Tensor& flags, DType dtype) {
  if (flags.shape().count() == 0 || max(flags).item<int>() == 0) return;
  refuse(operation, "a sum of {} does not fit {}; add up f32 or f64 in their place", to_string(dtype),
         to_string(widened(dtype)));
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
  using namespace core::ops;
  const Along along("sum", tensor.shape(), axis);
  const DType dtype = widened(tensor.dtype());
  if (!may_overflow(tensor.dtype(), along.length)) return reduced(Fold::sum, tensor, along, dtype);
  return as_one_step(tensor, along.rest, dtype, [along](const Tensor& given) {
    return Runner({given}).by_capability([&](const Runner& run) {
      const std::vector<Tensor> words = fold(run, Fold::long_sum, given, along);
      require_no_overflow("sum", run(Overflowed{}, {along.rest, {words[0], words[1]}}), given.dtype());
      return words[0];
    });
  });
}

Tensor mean(const Tensor& tensor, std::optional<int> axis) {
  const core::ops::Along along("mean", tensor.shape(), axis);
  const DType dtype = tensor.dtype() == DType::f64 ? DType::f64 : DType::f32;
  return standardize(reduced(Fold::real_sum, tensor, along, dtype), 0, along.length);
}

Tensor min(const Tensor& tensor, std::optional<int> axis) {
  return reduced(Fold::min, tensor, core::ops::along_elements("min", tensor, axis), tensor.dtype());
}

Tensor max(const Tensor& tensor, std::optional<int> axis) {
  return reduced(Fold::max, tensor, core::ops::along_elements("max", tensor, axis), tensor.dtype());
}

Tensor argmin(const Tensor& tensor, std::optional<int> axis) { return place_of("argmin", Fold::argmin, tensor, axis); }

Tensor argmax(const Tensor& tensor, std::optional<int> axis) { return place_of("argmax", Fold::argmax, tensor, axis); }

}  // namespace polykern
