// Computes tensor expressions for against_numpy.py: calculator BACKEND. Each line of its input is a request in JSON,
// and each line of its output the result or the error.
#include <polykern/pipeline.hpp>

#include <iostream>

#include "tests/numpy/calls.hpp"

pk::DType Given::dtype(const std::string& name) const {
  using enum pk::DType;
  for (const pk::DType type : {u8, i8, u16, i16, i32, u32, f32, f64, i64, u64, boolean}) {
    if (to_string(type) == option<std::string>(name)) return type;
  }
  throw std::logic_error("no such type");
}

namespace {

/// An expression is a boolean, a whole number, `{"real": text}`, `{"input": index}`, or a call with its operands.
pk::Tensor computed(const Json& expression, const pk::Device& device, const std::vector<pk::Tensor>& inputs) {
  if (expression.contains("input")) return inputs.at(expression.at("input"));
  Given given{.device = device, .options = expression.at("options")};
  for (const Json& operand : expression.at("operands")) {
    pk::Tensor& tensor = given.tensors.emplace_back();
    if (operand.is_boolean()) {
      given.operands.emplace_back(operand.get<bool>());
    } else if (operand.is_number()) {
      given.operands.push_back(operand.is_number_unsigned() ? pk::Argument(operand.get<std::uint64_t>())
                                                            : pk::Argument(operand.get<std::int64_t>()));
    } else if (operand.contains("real")) {
      given.operands.emplace_back(std::strtod(operand.at("real").get<std::string>().c_str(), nullptr));
    } else {
      given.operands.emplace_back(tensor = computed(operand, device, inputs));
    }
  }
  return Registration::all().at(expression.at("call"))(given);
}

/// The first input is the pipeline's argument, and it captures the others. The result is that of a replay.
pk::Tensor replayed(const Json& expression, const pk::Device& device, const std::vector<pk::Tensor>& inputs) {
  const pk::Pipeline pipeline([&](pk::Tensor first) {
    std::vector<pk::Tensor> seen = inputs;
    seen.at(0) = std::move(first);
    return computed(expression, device, seen);
  });
  return pipeline(inputs.at(0));
}

Json answer(const Json& request, const pk::Device& device) try {
  std::vector<pk::Tensor> inputs;
  for (const Json& input : request.at("inputs")) {
    const Given array{.device = device, .options = input};
    const auto bytes = array.option<std::vector<std::uint8_t>>("bytes");
    inputs.push_back(device.tensor(std::as_bytes(std::span(bytes)), array.dtype(), array.shape()));
    if (input.contains("view")) inputs.back() = computed(input.at("view"), device, {inputs.back()});
  }
  if (inputs.empty()) inputs.push_back(device.tensor(std::vector{0}));
  const pk::Tensor result = (request.at("pipeline") ? replayed : computed)(request.at("expression"), device, inputs);
  std::vector<std::uint8_t> bytes(result.shape().count() * size_of(result.dtype()));
  result.read_bytes(std::as_writable_bytes(std::span(bytes)));
  return {{"dtype", to_string(result.dtype())},
          {"shape", std::vector(result.shape().begin(), result.shape().end())},
          {"bytes", bytes}};
} catch (const pk::InvalidError& error) {
  return {{"refusal", error.what()}};
} catch (const std::exception& error) {
  return {{"failure", error.what()}};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: calculator BACKEND");
  const pk::Device device({.backend = argv[1]});
  for (std::string line; std::getline(std::cin, line);)
    std::cout << answer(Json::parse(line), device) << std::endl;  // NOLINT(performance-avoid-endl)
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
