#include "tests/numpy/calls.hpp"

namespace {

pk::TypedNumber typed(const Given& x, const std::string& name) {
  const Json& number = x.options.at(name);
  if (number.is_boolean()) return number.get<bool>();
  if (number.is_number_float()) return number.get<double>();
  return number.is_number_unsigned() ? pk::TypedNumber(number.get<std::uint64_t>()) : number.get<std::int64_t>();
}

std::optional<pk::DType> dtype_if_given(const Given& x) {
  return x.optional<std::string>("dtype") ? std::optional(x.dtype()) : std::nullopt;
}

pk::Tensor linspace(const Given& x) {
  return x.device.linspace(typed(x, "start"), typed(x, "stop"), x.option<int>("count"),
                           {x.option<bool>("endpoint"), x.dtype()});
}

pk::Tensor pad(const Given& x) {
  return pk::pad(x.tensors[0], x.option<std::vector<pk::PadWidths::Pair>>("widths"),
                 {x.option<pk::PadMode>("mode"), typed(x, "value")});
}

pk::FftOptions fft_options(const Given& x) {
  return {x.optional<std::int64_t>("n"), x.option<int>("axis"), x.option<pk::FftNorm>("norm")};
}

const Registration kMaking({
    {"zeros", [](const Given& x) { return x.device.zeros(x.shape(), x.dtype()); }},
    {"ones", [](const Given& x) { return x.device.ones(x.shape(), x.dtype()); }},
    {"full", [](const Given& x) { return x.device.full(x.shape(), typed(x, "value"), dtype_if_given(x)); }},
    {"zeros_like", [](const Given& x) { return pk::zeros_like(x.tensors[0], dtype_if_given(x)); }},
    {"ones_like", [](const Given& x) { return pk::ones_like(x.tensors[0], dtype_if_given(x)); }},
    {"full_like", [](const Given& x) { return pk::full_like(x.tensors[0], typed(x, "value"), dtype_if_given(x)); }},
    {"arange",
     [](const Given& x) {
       return x.device.arange(typed(x, "start"), typed(x, "stop"), typed(x, "step"), dtype_if_given(x));
     }},
    {"linspace", linspace},
    {"eye",
     [](const Given& x) { return x.device.eye(x.shape()[0], x.shape()[1], x.option<int>("diagonal"), x.dtype()); }},
    {"take", [](const Given& x) { return pk::take(x.tensors[0], x.tensors[1], x.optional<int>("axis")); }},
    {"concat", [](const Given& x) { return pk::concat(x.tensors, x.optional<int>("axis")); }},
    {"stack", [](const Given& x) { return pk::stack(x.tensors, x.option<int>("axis")); }},
    {"pad", pad},
    {"fft", [](const Given& x) { return pk::fft(x.tensors[0], fft_options(x)); }},
    {"ifft", [](const Given& x) { return pk::ifft(x.tensors[0], fft_options(x)); }},
    {"rfft", [](const Given& x) { return pk::rfft(x.tensors[0], fft_options(x)); }},
    {"irfft", [](const Given& x) { return pk::irfft(x.tensors[0], fft_options(x)); }},
});

}  // namespace
