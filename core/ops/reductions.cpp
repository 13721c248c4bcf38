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
std::vector<Tensor> fold(Fold how, const Tensor& tensor, Along along) {
  const Runner run({tensor});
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

Tensor place_of(std::string_view operation, Fold how, const Tensor& tensor, std::optional<int> axis) {
  const Along along = along_elements(operation, tensor, axis);
  require_size(operation, "the number of places", along.length);
  return fold(how, tensor, along).back();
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

using core::ops::fold;
using core::ops::Fold;
using core::ops::place_of;

Tensor sum(const Tensor& tensor, std::optional<int> axis) {
  using namespace core::ops;
  const Along along("sum", tensor.shape(), axis);
  if (!may_overflow(tensor.dtype(), along.length)) return fold(Fold::sum, tensor, along).front();
  return as_one_step(tensor, along.rest, widened(tensor.dtype()), [along](const Tensor& given) {
    const std::vector<Tensor> words = fold(Fold::long_sum, given, along);
    require_no_overflow("sum", Runner({given})(Overflowed{}, {along.rest, {words[0], words[1]}}), given.dtype());
    return words[0];
  });
}

Tensor mean(const Tensor& tensor, std::optional<int> axis) {
  const core::ops::Along along("mean", tensor.shape(), axis);
  return standardize(fold(Fold::real_sum, tensor, along).front(), 0, along.length);
}

Tensor min(const Tensor& tensor, std::optional<int> axis) {
  return fold(Fold::min, tensor, core::ops::along_elements("min", tensor, axis)).front();
}

Tensor max(const Tensor& tensor, std::optional<int> axis) {
  return fold(Fold::max, tensor, core::ops::along_elements("max", tensor, axis)).front();
}

Tensor argmin(const Tensor& tensor, std::optional<int> axis) { return place_of("argmin", Fold::argmin, tensor, axis); }

Tensor argmax(const Tensor& tensor, std::optional<int> axis) { return place_of("argmax", Fold::argmax, tensor, axis); }

}  // namespace polykern
