#include "tests/numpy/calls.hpp"

namespace {

using AxisNumbers = std::vector<int>;

std::vector<pk::Slice> slices_in(const Given& call) {
  std::vector<pk::Slice> slices;
  for (const Json& entry : call.options.at("slices")) {
    const Given part{.device = call.device, .options = entry};
    slices.push_back(
        {part.optional<std::int64_t>("start"), part.optional<std::int64_t>("stop"), part.option<std::int64_t>("step")});
  }
  return slices;
}

pk::Tensor assigned(const Given& x) {
  const pk::Tensor target = x.tensors[0].clone();
  pk::assign(target, slices_in(x), x.operands[1]);
  return target;
}

// clang-format off
const Registration kViews({
    {"slice", [](const Given& x) { return pk::slice(x.tensors[0], slices_in(x)); }},
    {"index", [](const Given& x) { return x.tensors[0][x.option<int>("index")]; }},
    {"transpose", [](const Given& x) { return pk::transpose(x.tensors[0]); }},
    {"matrix_transpose", [](const Given& x) { return pk::matrix_transpose(x.tensors[0]); }},
    {"permute_dims", [](const Given& x) { return pk::permute_dims(x.tensors[0], x.option<AxisNumbers>("axes")); }},
    {"broadcast_to", [](const Given& x) { return pk::broadcast_to(x.tensors[0], x.shape()); }},
    {"flip", [](const Given& x) {
       const auto axes = x.optional<AxisNumbers>("axes");
       return axes ? pk::flip(x.tensors[0], *axes) : pk::flip(x.tensors[0]);
     }},
    {"squeeze", [](const Given& x) {
       const auto axes = x.optional<AxisNumbers>("axes");
       return axes ? pk::squeeze(x.tensors[0], *axes) : pk::squeeze(x.tensors[0]);
     }},
    {"expand_dims", [](const Given& x) { return pk::expand_dims(x.tensors[0], x.option<AxisNumbers>("axes")); }},
    {"reshape", [](const Given& x) { return pk::reshape(x.tensors[0], x.option<AxisNumbers>("sizes")); }},
    {"contiguous", [](const Given& x) { return pk::contiguous(x.tensors[0]); }},
    {"submatrix", [](const Given& x) {
       return pk::submatrix(x.tensors[0], {x.option<int>("row"), x.option<int>("column"), x.optional<int>("rows"),
                                           x.optional<int>("columns")});
     }},
    {"assign", assigned},
});
// clang-format on

}  // namespace
