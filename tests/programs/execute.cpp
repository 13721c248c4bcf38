#include "tests/programs/execute.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tests/programs/dice.hpp"

namespace polykern::programs {
namespace {

using Values = std::map<Id, Tensor>;

Output output_in(const Extents& grid, std::size_t call) {
  const auto size = [&](std::size_t from_last) {
    return from_last < grid.size() ? std::optional(grid[grid.size() - 1 - from_last][call]) : std::nullopt;
  };
  return {.x = size(0), .y = size(1), .z = size(2)};
}

Tensor random_input(const Device& device, const Value& value, std::size_t call, Dice dice) {
  const Shape shape = shape_in(value.shape, call);
  const auto filled = [&]<typename T>(T) {
    std::vector<T> numbers(shape.count());
    for (T& number : numbers)
      number = static_cast<T>(dice.between(std::is_signed_v<T> ? -kInputBound : 0, kInputBound));
    return device.tensor(numbers, shape);
  };
  if (value.type == DType::f32) return filled(float{});
  if (size_of(value.type) == 1) return filled(std::uint8_t{});
  return size_of(value.type) == 2 ? filled(std::int16_t{}) : filled(std::int32_t{});
}

class Execution {
 public:
  Execution(const Program& program, const Device& device) : program_(program), device_(device) {
    for (std::size_t index = 0; index < program.steps.size(); ++index) {
      const Step& step = program.steps[index];
      const Step& previous = program.steps[index == 0 ? 0 : index - 1];
      // The steps of a repeated stencil are calls of one kernel.
      const bool again = index > 0 && step.text == previous.text && step.grid == previous.grid &&
                         step.settings.return_type == previous.settings.return_type;
      if (again) {
        kernels_.push_back(kernels_.back());
      } else {
        kernels_.push_back(step.operation ? std::nullopt : std::optional(device.kernel(step.text, step.settings)));
      }
    }
  }

  /// Sets the grids for a call, and gives its inputs.
  Values prepare(std::size_t call) {
    call_ = call;
    for (std::size_t index = 0; index < program_.steps.size(); ++index) {
      const Extents& grid = program_.steps[index].grid;
      if (grid.empty() || (call > 0 && shape_in(grid, call) == shape_in(grid, call - 1))) continue;
      kernels_[index]->set_output(output_in(grid, call));
    }
    Values inputs;
    for (const Input& input : program_.inputs) {
      const Dice dice((program_.seed << 20U) + (input.value << 8U) + call);
      inputs.emplace(input.value, call >= input.shared_from
                                      ? inputs.at(input.twin)
                                      : random_input(device_, program_.values[input.value], call, dice));
    }
    return inputs;
  }

  [[nodiscard]] std::vector<Tensor> run(Values values, const Argument& whole, const Argument& fraction) const {
    for (std::size_t index = 0; index < program_.steps.size(); ++index) {
      const Step& step = program_.steps[index];
      std::vector<Tensor> tensors;
      std::vector<Argument> arguments;
      for (const Operand& operand : step.operands) {
        switch (operand.kind) {
          case Operand::Kind::tensor: arguments.emplace_back(tensors.emplace_back(values.at(operand.value))); break;
          case Operand::Kind::whole: arguments.emplace_back(operand.number); break;
          case Operand::Kind::fraction: arguments.emplace_back(static_cast<float>(operand.number)); break;
          case Operand::Kind::passed_whole: arguments.push_back(whole); break;
          case Operand::Kind::passed_fraction: arguments.push_back(fraction); break;
        }
      }
      const Id result = step.results.front();
      if (step.operation) {
        values.emplace(result, step.operation(tensors, shape_in(program_.values[result].shape, call_)));
      } else if (step.iterations > 0) {
        values.emplace(result, iterate(*kernels_[index], tensors.front(), arguments, step.iterations));
      } else {
        const Results results = kernels_[index]->apply(arguments);
        values.emplace(result, results.result);
        if (step.results.size() > 1) values.emplace(step.results[1], results.map.begin()->second);
      }
    }
    std::vector<Tensor> results;
    results.reserve(program_.results.size());
    for (const Id result : program_.results) results.push_back(values.at(result));
    return results;
  }

 private:
  [[nodiscard]] Tensor iterate(const Kernel& kernel, const Tensor& first, std::vector<Argument> arguments,
                               int count) const {
    const auto body = [&](std::vector<Tensor>& state) {
      arguments.front() = state[0];
      state = {kernel.apply(arguments).result, count_down_(state[1])};
      return state[1];
    };
    return repeat({first, constant_(count)}, body).front();
  }

  const Program& program_;
  Device device_;
  std::vector<std::optional<Kernel>> kernels_;
  Kernel constant_ = device_.kernel("n => n", {.output = {.x = 1}, .return_type = "f32"});
  Kernel count_down_ = device_.kernel("a => a[0] - 1");
  std::size_t call_ = 0;
};

std::string place_text(const Shape& shape, std::size_t index) {
  std::vector<std::size_t> place(shape.rank());
  for (std::size_t axis = shape.rank(); axis-- > 0; index /= static_cast<std::size_t>(shape[axis])) {
    place[axis] = index % static_cast<std::size_t>(shape[axis]);
  }
  return fmt::format("[{}]", fmt::join(place, "]["));
}

}  // namespace

Outcome execute(const Program& program, const Device& device, Way way) {
  Execution execution(program, device);
  Values inputs;
  const Pipeline pipeline(
      [&](Tensor a, Tensor b, Tensor c, Tensor d, Tensor e, Tensor f, const Argument& whole, const Argument& fraction) {
        const std::array<Tensor, kPassedInputs> passed{std::move(a), std::move(b), std::move(c),
                                                       std::move(d), std::move(e), std::move(f)};
        Values values;
        for (std::size_t index = 0; index < program.inputs.size(); ++index) {
          const Id id = program.inputs[index].value;
          values.emplace(id, index < kPassedInputs ? passed[index] : inputs.at(id));
        }
        return execution.run(values, whole, fraction);
      });
  Outcome outcome;
  std::vector<Tensor> kept;
  const auto keep = [&](std::size_t call, Id value, const Tensor& tensor) {
    outcome.tensors.push_back({.call = call, .value = value, .type = tensor.dtype(), .shape = tensor.shape()});
    kept.push_back(tensor);
  };
  Dice dice(program.seed);
  for (std::size_t call = 0; call < program.calls; ++call) {
    inputs = execution.prepare(call);
    std::vector<Argument> arguments;
    arguments.reserve(kPassedInputs + 2);
    for (std::size_t index = 0; index < kPassedInputs; ++index) {
      arguments.emplace_back(index < program.inputs.size() ? inputs.at(program.inputs[index].value)
                                                           : device.tensor(std::vector{0.0F}));
    }
    const Argument whole = arguments.emplace_back(dice.between(-3, 3));
    const Argument fraction = arguments.emplace_back(static_cast<float>(dice.between(-3, 3)));
    const std::vector<Tensor> results =
        way == Way::pipeline ? pipeline.apply(arguments) : execution.run(inputs, whole, fraction);
    for (std::size_t index = 0; index < results.size(); ++index) keep(call, program.results[index], results[index]);
    for (const auto& [id, input] : inputs) keep(call, id, input);
  }
  // Nothing is read until the end, so that a call which reuses an earlier one's memory shows.
  for (std::size_t index = 0; index < kept.size(); ++index)
    outcome.tensors[index].elements = kept[index].to_vector<double>();
  outcome.launches = pipeline.launches();
  return outcome;
}

std::string difference(const Program& program, const Outcome& got, const Outcome& expected) {
  for (std::size_t index = 0; index < expected.tensors.size(); ++index) {
    const Outcome::Numbers& ours = got.tensors.at(index);
    const Outcome::Numbers& right = expected.tensors[index];
    const std::string name = fmt::format("in call {}, t{}", right.call, right.value);
    if (ours.type != right.type || ours.shape != right.shape) {
      return fmt::format("{} is {} {}, and should be {} {}", name, to_string(ours.type), to_string(ours.shape),
                         to_string(right.type), to_string(right.shape));
    }
    std::vector<std::size_t> wrong;
    for (std::size_t place = 0; place < right.elements.size(); ++place) {
      const double one = ours.elements[place];
      const double other = right.elements[place];
      const double allowed = program.values[right.value].tolerance * std::max(1.0, std::abs(other));
      const bool close = one == other || std::abs(one - other) <= allowed || (std::isnan(one) && std::isnan(other));
      if (!close) wrong.push_back(place);
    }
    if (wrong.empty()) continue;
    return fmt::format("{}{} is {}, and should be {}; {} of {} elements are wrong, the last at {}", name,
                       place_text(right.shape, wrong.front()), ours.elements[wrong.front()],
                       right.elements[wrong.front()], wrong.size(), right.elements.size(),
                       place_text(right.shape, wrong.back()));
  }
  return {};
}

}  // namespace polykern::programs
