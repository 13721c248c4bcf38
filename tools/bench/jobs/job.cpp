#include "tools/bench/jobs/job.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace polykern::jobs {
namespace {

// `uniform` in job.py gives the peers the same numbers.
constexpr auto kUniform = R"(seed => {
  let bits = Math.imul(this.thread.x + seed * 0x3779B1, 0x2C1B3C6D);
  bits = Math.imul(bits ^ bits >>> 15, 0x297A2D39);
  bits = Math.imul(bits ^ bits >>> 13, 0x2C1B3C6D);
  return (bits >>> 8) / 16777216;
})";

// Each cell takes one run of the elements, so that only a few numbers have to leave the device.
constexpr auto kDifference = R"((got, expected, run) => {
  let gap = 0, size = 0;
  for (let k = 0; k < run; k++) {
    const place = this.thread.x * run + k;
    gap = Math.max(gap, Math.abs(got[place] - expected[place]));
    size = Math.max(size, Math.abs(expected[place]));
  }
  return [gap, size];
})";

Output output_of(const std::vector<std::int64_t>& sizes) {
  Output output{.x = sizes.at(0)};
  if (sizes.size() > 1) output.y = sizes[1];
  if (sizes.size() > 2) output.z = sizes[2];
  return output;
}

}  // namespace

Job::Job(const Device& device, const std::string& json) : device_(device) {
  const nlohmann::json job = nlohmann::json::parse(json);
  job.at("job").get_to(name);
  job.at("n").get_to(n);
  job.at("calls_per_wait").get_to(calls_per_wait);
  job.at("iterations").get_to(iterations);
  job.at("expressions").get_to(expressions);
  for (const nlohmann::json& input : job.at("inputs")) {
    shapes_.emplace_back(input.at("name"), Shape(input.at("shape").get<std::vector<std::int64_t>>()));
  }
  // Steps with the same text and grid share a kernel, as they would in a program.
  std::map<std::pair<std::string, std::vector<std::int64_t>>, std::size_t> kernels;
  for (const nlohmann::json& given : job.at("steps")) {
    Step& step = steps_.emplace_back(Step{.to = given.at("to")});
    if (given.contains("sum")) {
      step.arguments.emplace_back(given.at("sum").get<std::string>());
      continue;
    }
    const std::string source = given.at("source");
    const std::vector<std::int64_t> sizes = given.at("output");
    const auto [known, fresh] = kernels.try_emplace({source, sizes}, kernels.size());
    if (fresh) kernels_.at(known->second) = device.kernel(source, {.output = output_of(sizes)});
    step.kernel = known->second;
    for (const nlohmann::json& argument : given.at("args")) {
      if (argument.is_string()) {
        step.arguments.emplace_back(argument.get<std::string>());
      } else {
        step.arguments.emplace_back(argument.get<int>());
      }
    }
  }
  if (steps_.empty()) throw InvalidError("the job " + name + " has no steps");
}

void Job::make_inputs() {
  const Kernel uniform = device_.kernel(kUniform, {.output = {.x = 1}, .dynamic_output = true});
  std::size_t count = 0;
  for (const auto& [input, shape] : shapes_) {
    uniform.set_output({.x = shape.count()});
    inputs_.at(count) = reshape(uniform(count + 1), shape);
    ++count;
  }
  device_.wait();
}

const Tensor& Job::input(const std::string& called) const {
  const auto place = std::ranges::find(shapes_, called, &std::pair<std::string, Shape>::first);
  return inputs_.at(static_cast<std::size_t>(place - shapes_.begin()));
}

const Kernel& Job::kernel(const std::string& to) const {
  const auto step = std::ranges::find(steps_, to, &Step::to);
  if (step == steps_.end() || !step->kernel) throw InvalidError("no kernel of the job makes " + to);
  return kernels_.at(*step->kernel).value();
}

Tensor Job::operator()() const {
  std::map<std::string, Tensor> values;
  for (const auto& [called, shape] : shapes_) values.emplace(called, input(called));
  for (const Step& step : steps_) {
    if (!step.kernel) {
      values.insert_or_assign(step.to, reshape(sum(values.at(std::get<std::string>(step.arguments.front()))), {1}));
      continue;
    }
    std::vector<Argument> arguments;
    for (const auto& argument : step.arguments) {
      const auto* const tensor = std::get_if<std::string>(&argument);
      arguments.push_back(tensor != nullptr ? Argument(values.at(*tensor)) : Argument(std::get<int>(argument)));
    }
    values.insert_or_assign(step.to, kernels_.at(*step.kernel)->apply(arguments).result);
  }
  return values.at(steps_.back().to);
}

double difference(const Device& device, const Tensor& got, const Tensor& expected) {
  constexpr std::size_t kCells = 1U << 14U;
  const std::size_t count = expected.shape().count();
  const Kernel compare = device.kernel(kDifference, {.output = {.x = kCells}});
  const std::vector<float> pairs =
      compare(reshape(got, {count}), reshape(expected, {count}), (count + kCells - 1) / kCells).to_vector<float>();
  float gap = 0;
  float size = 0;
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    if (std::isnan(pairs[2 * cell])) return pairs[2 * cell];
    gap = std::max(gap, pairs[2 * cell]);
    size = std::max(size, pairs[2 * cell + 1]);
  }
  return gap == 0 ? 0 : gap / size;
}

}  // namespace polykern::jobs
