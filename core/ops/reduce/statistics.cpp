// The reductions that are written in terms of others.
#include <polykern/operations/elementwise.hpp>
#include <polykern/operations/linear.hpp>
#include <polykern/operations/reductions.hpp>

#include <fmt/ranges.h>

#include <algorithm>

#include "core/access.hpp"
#include "core/ops/common/as_pipeline.hpp"
#include "core/ops/reduce/fold_loop.hpp"
#include "core/ops/reduce/reductions.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// In floats. Integers are subtracted before anything is rounded.
Tensor offsets_from(const Tensor& x, const Tensor& centre) {
  return is_real(x.dtype()) ? x - centre : standardize(x, centre, 1);
}

Tensor spread(std::string_view operation, const Tensor& tensor, const VarianceOptions& options, bool takes_root) {
  const auto variance = [=](std::span<const Argument> given) {
    const Tensor& x = *detail::Access::tensor_in(given.front());
    const ReducedShape shape(operation, x.shape(), options.axes, options.keep);
    const ReduceOptions along{.axes = options.axes, .keep = true};
    // The mean was rounded, which far from 0 shifts all the offsets by much. Their own mean is that shift.
    const Tensor offsets = offsets_from(x, mean(x, along));
    const double count = std::max(static_cast<double>(shape.length) - options.correction, 0.0);
    const Tensor result = suits_loop(Fold::real_sum, offsets, shape)
                              ? spread_in_loop(offsets, shape, count)
                              : reduced(Fold::real_sum, square(offsets - mean(offsets, along)), shape, count);
    return takes_root ? sqrt(result) : result;
  };
  const std::string axes = options.axes.list ? fmt::format("{}", *options.axes.list) : "all";
  return as_pipeline(fmt::format("{} {} {} {}", operation, axes, options.keep, options.correction), {tensor}, variance);
}

}  // namespace
}  // namespace core::ops

Tensor var(const Tensor& tensor, const VarianceOptions& options) {
  const core::ApiScope scope;
  return core::ops::spread("var", tensor, options, false);
}

Tensor stddev(const Tensor& tensor, const VarianceOptions& options) {
  const core::ApiScope scope;
  return core::ops::spread("stddev", tensor, options, true);
}

Tensor softmax(const Tensor& tensor, int axis) {
  const core::ApiScope scope;
  using namespace core::ops;
  const auto index = static_cast<int>(axis_of("softmax", tensor.shape(), axis));
  if (tensor.shape().count() == 0) return exp(tensor);
  return as_pipeline(fmt::format("softmax {}", index), {tensor}, [index](std::span<const Argument> given) {
    const Tensor& x = *detail::Access::tensor_in(given.front());
    const ReduceOptions along{.axes = index, .keep = true};
    const Tensor weights = exp(offsets_from(x, max(x, along)));
    return weights * reciprocal(sum(weights, along));
  });
}

}  // namespace polykern
