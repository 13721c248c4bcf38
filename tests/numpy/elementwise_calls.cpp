#include "tests/numpy/calls.hpp"

namespace {

// clang-format off
#define UNARY(name) {#name, [](const Given& x) { return pk::name(x.tensors[0]); }}
#define BINARY(name) {#name, [](const Given& x) { return pk::name(x.operands[0], x.operands[1]); }}

const Registration kElementwise({
    UNARY(negative), UNARY(abs), UNARY(square), UNARY(sign), UNARY(floor), UNARY(ceil), UNARY(trunc), UNARY(round),
    UNARY(bitwise_invert), UNARY(reciprocal), UNARY(sqrt), UNARY(rsqrt), UNARY(cbrt), UNARY(exp), UNARY(expm1),
    UNARY(log), UNARY(log1p), UNARY(log2), UNARY(log10), UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos),
    UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(erf),
    UNARY(logical_not), UNARY(isnan), UNARY(isinf), UNARY(isfinite),
    BINARY(add), BINARY(subtract), BINARY(multiply), BINARY(divide), BINARY(floor_divide), BINARY(remainder),
    BINARY(pow), BINARY(bitwise_left_shift), BINARY(bitwise_right_shift), BINARY(maximum), BINARY(minimum),
    BINARY(bitwise_and), BINARY(bitwise_or), BINARY(bitwise_xor), BINARY(atan2), BINARY(hypot), BINARY(copysign),
    BINARY(logaddexp), BINARY(equal), BINARY(not_equal), BINARY(less), BINARY(less_equal), BINARY(greater),
    BINARY(greater_equal), BINARY(logical_and), BINARY(logical_or), BINARY(logical_xor),
    {"where", [](const Given& x) { return pk::where(x.operands[0], x.operands[1], x.operands[2]); }},
    {"astype", [](const Given& x) { return pk::astype(x.tensors[0], x.dtype(), {x.option<bool>("saturate")}); }},
});

#undef UNARY
#undef BINARY
// clang-format on

}  // namespace
