#include "tests/numpy/calls.hpp"

namespace {

pk::ReduceOptions along(const Given& x) {
  const auto axes = x.optional<std::vector<int>>("axes");
  return {.axes = axes ? pk::ReducedAxes(*axes) : pk::ReducedAxes(), .keep = x.option<bool>("keep")};
}

pk::VarianceOptions corrected(const Given& x) { return {along(x).axes, along(x).keep, x.option<double>("correction")}; }

pk::Tensor scaled_product(const Given& x) {
  const pk::GemmOptions options{x.option<bool>("transpose_a"), x.option<bool>("transpose_b")};
  if (x.operands.size() == 3) return pk::gemm(x.operands[0], x.tensors[1], x.tensors[2], options);
  return pk::gemm(x.operands[0], x.tensors[1], x.tensors[2], x.operands[3], x.operands[4], options);
}

// clang-format off
#define REDUCTION(name, options) {#name, [](const Given& x) { return pk::name(x.tensors[0], options(x)); }}

const Registration kReductions({
    REDUCTION(sum, along), REDUCTION(prod, along), REDUCTION(mean, along), REDUCTION(min, along), REDUCTION(max, along),
    REDUCTION(argmin, along), REDUCTION(argmax, along), REDUCTION(any, along), REDUCTION(all, along),
    REDUCTION(var, corrected), REDUCTION(stddev, corrected),
    {"softmax", [](const Given& x) { return pk::softmax(x.tensors[0], x.option<int>("axis")); }},
    {"matmul", [](const Given& x) { return pk::matmul(x.tensors[0], x.tensors[1]); }},
    {"dot", [](const Given& x) { return pk::dot(x.tensors[0], x.tensors[1]); }},
    {"gemm", scaled_product},
    {"reduce", [](const Given& x) {
       return pk::reduce(x.tensors[0], x.device.kernel("(a, b) => b === 0 ? a : b"), x.optional<int>("axis"));
     }},
});

#undef REDUCTION
// clang-format on

}  // namespace
