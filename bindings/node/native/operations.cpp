#include "bindings/node/native/operations.hpp"

#include <polykern/operations/layout.hpp>
#include <polykern/operations/linear.hpp>
#include <polykern/operations/windows.hpp>
#include <polykern/pipeline.hpp>

#include <stdexcept>

namespace polykern::node {
namespace {

/// A matrix whose rows hold the channels of each pixel side by side.
Tensor with_channels(const Tensor& matrix, std::int64_t channels) {
  return reshape(matrix, {matrix.shape()[0], -1, channels});
}

/// A pipeline checks the arguments against its function's parameters, and plans once for each set of shapes.
Pipeline pipeline_named(const std::string& name, const std::vector<std::uint32_t>& sizes) {
  using Matrix = const Tensor&;
  using Scalar = const Argument&;
  if (name == "axpy") return Pipeline([](Scalar a, Matrix x, const Argument& y) { return axpy(a, x, y); });
  if (name == "standardize")
    return Pipeline([](Matrix x, Scalar mean, Scalar deviation) { return standardize(x, mean, deviation); });
  if (name == "clamp") return Pipeline([](Matrix x, Scalar low, Scalar high) { return clamp(x, low, high); });
  if (name == "product") {
    const GemmOptions options{.transpose_b = sizes.at(0) != 0};
    return Pipeline([options](Scalar alpha, Matrix a, Matrix b) { return gemm(alpha, a, b, options); });
  }
  if (name == "gemm") {
    const GemmOptions options{.transpose_b = sizes.at(0) != 0};
    return Pipeline([options](Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c) {
      return gemm(alpha, a, b, beta, c, options);
    });
  }
  if (name == "max_pool") {
    return Pipeline([channels = sizes.at(0), options = PoolOptions{sizes.at(1), sizes.at(2)}](Matrix x) {
      const Tensor pooled = max_pool(with_channels(x, channels), options);
      return reshape(pooled, {pooled.shape()[0], -1});
    });
  }
  if (name == "im2col") {
    return Pipeline([channels = sizes.at(0), options = PatchOptions{sizes.at(1), sizes.at(2), sizes.at(3)}](Matrix x) {
      return im2col(with_channels(x, channels), options);
    });
  }
  if (name == "reshape") return Pipeline([sizes](Matrix x) { return reshape(x, sizes); });
  if (name == "transpose") return Pipeline([](Matrix x) { return transpose(x); });
  if (name == "split") {
    return Pipeline([width = sizes.at(0)](Matrix x) {
      const auto [first, second] = split(x, width);
      return std::vector{first, second};
    });
  }
  if (name == "combine")
    return Pipeline([width = sizes.at(0)](Matrix first, Matrix second) { return combine(first, second, width); });
  throw std::invalid_argument(std::string("there is no operation ").append(name));
}

}  // namespace

Runnable operation(const std::string& name, const std::vector<std::uint32_t>& sizes) {
  return [pipeline = pipeline_named(name, sizes)](std::span<const Argument> arguments) {
    return pipeline.apply(arguments);
  };
}

}  // namespace polykern::node
