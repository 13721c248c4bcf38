#include "bindings/node/native/pipelines.hpp"

#include <polykern/pipeline.hpp>

#include <utility>

namespace polykern::node {

Runnable pipeline_of(std::uint32_t parameters, std::vector<Step> steps, std::vector<std::uint32_t> results) {
  auto function = [parameters, steps = std::move(steps),
                   results = std::move(results)](std::span<const Argument> arguments) {
    std::vector<Tensor> computed;
    for (const Step& step : steps) {
      std::vector<Argument> inputs;
      inputs.reserve(step.inputs.size());
      for (const std::uint32_t value : step.inputs)
        inputs.push_back(value < parameters ? arguments[value] : Argument(computed.at(value - parameters)));
      for (Tensor& tensor : step.runnable(inputs)) computed.push_back(std::move(tensor));
    }
    std::vector<Tensor> returned;
    returned.reserve(results.size());
    for (const std::uint32_t value : results) returned.push_back(computed.at(value - parameters));
    return returned;
  };
  return [pipeline = Pipeline(parameters, std::move(function))](std::span<const Argument> arguments) {
    return pipeline.apply(arguments);
  };
}

}  // namespace polykern::node
