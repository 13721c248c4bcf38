#include "tests/numpy/calls.hpp"

namespace {

const Registration kArrays({
    {"axpy", [](const Given& x) { return pk::axpy(x.operands[0], x.tensors[1], x.operands[2]); }},
    {"affine", [](const Given& x) { return pk::affine(x.operands[0], x.tensors[1], x.operands[2]); }},
    {"standardize", [](const Given& x) { return pk::standardize(x.tensors[0], x.operands[1], x.operands[2]); }},
    {"clamp", [](const Given& x) { return pk::clamp(x.tensors[0], x.operands[1], x.operands[2]); }},
    {"max_pool",
     [](const Given& x) { return pk::max_pool(x.tensors[0], {x.option<int>("size"), x.option<int>("stride")}); }},
    {"im2col",
     [](const Given& x) { return pk::im2col(x.tensors[0], {x.option<int>("size"), 1, x.option<int>("margin")}); }},
    {"split", [](const Given& x) { return pk::split(x.tensors[0], x.option<int>("width")).second; }},
    {"combine", [](const Given& x) { return pk::combine(x.tensors[0], x.tensors[1], x.option<int>("width")); }},
    {"scan", [](const Given& x) { return pk::scan(x.tensors[0], {.axis = x.optional<int>("axis")}); }},
    {"sort", [](const Given& x) { return pk::sort(x.tensors[0], x.option<int>("axis")); }},
    {"argsort", [](const Given& x) { return pk::argsort(x.tensors[0], x.option<int>("axis")); }},
    {"compact", [](const Given& x) { return pk::compact(x.tensors[0], x.tensors[1]); }},
    {"histogram", [](const Given& x) { return pk::histogram(x.tensors[0], {x.option<int>("bins"), -8, 8}); }},
});

}  // namespace
