#include "tools/conformance/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "core/io/text.hpp"
#include "tools/common/text.hpp"

namespace polykern::tools {
namespace {

Verdict failure(std::string detail) { return {Outcome::failed, std::move(detail)}; }

bool matches(const Case& test, const Tensor& output, double got, double want) {
  if (output.is_image()) return std::abs(got - want) <= 1;
  if (std::isnan(want)) return std::isnan(got);
  if (test.tolerance && std::isfinite(want)) {
    return std::abs(got - want) <= *test.tolerance * std::max(1.0, std::abs(want));
  }
  // A result that is wider than f32 only for the sake of whole numbers still has float32 fractions.
  const bool whole = std::trunc(want) == want && std::abs(want) <= 0x1p53;
  const bool may_round = output.dtype() == DType::f32 || (output.dtype() == DType::f64 && !test.doubles && !whole);
  return may_round ? static_cast<float>(got) == static_cast<float>(want) : got == want;
}

/// "[1][0]", as the element is indexed in `expect`.
std::string place_of(const Shape& shape, std::size_t index) {
  std::string place;
  for (std::size_t axis = shape.rank(); axis-- > 0;) {
    const auto size = static_cast<std::size_t>(shape[axis]);
    place.insert(0, fmt::format("[{}]", index % size));
    index /= size;
  }
  return place;
}

Verdict judge_results(const Case& test, const Results& results) {
  for (const auto& [name, expected] : test.outputs) {
    const Tensor& output = name == "result" ? results.result : results.map.at(name);
    if (output.shape() != expected.shape) {
      return failure(
          fmt::format("{} has shape {}, expected {}", name, to_string(output.shape()), to_string(expected.shape)));
    }
    const std::vector<double> numbers = output.to_vector<double>();
    const auto [got, want] = std::ranges::mismatch(
        numbers, expected.numbers, [&](double left, double right) { return matches(test, output, left, right); });
    if (got == numbers.end()) continue;
    const std::string place = place_of(output.shape(), static_cast<std::size_t>(got - numbers.begin()));
    return failure(fmt::format("{}{} is {}, expected {}", name, place, *got, *want));
  }
  return {};
}

/// The quoted line holds the very names that a case asks for, so with it any message about that line would pass.
std::string without_quoted_source(const std::string& message) {
  const auto is_caret = [](const std::string& line) {
    return line.find('^') != std::string::npos && line.find_first_not_of(" \t|^~") == std::string::npos;
  };
  const std::vector<std::string> lines = split(message, '\n');
  std::string rest;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (index + 1 == lines.size() || !is_caret(lines[index + 1])) rest += lines[index] + '\n';
  }
  return rest;
}

Verdict judge_refusal(const Refusal& refusal, const InvalidError& error) {
  const std::string message = formats::in_lower_case(without_quoted_source(error.what()));
  for (const std::string& word : refusal.mentions) {
    if (message.find(formats::in_lower_case(word)) != std::string::npos) continue;
    return failure(fmt::format("the error does not mention '{}': {}", word, error.what()));
  }
  const auto* const placed = dynamic_cast<const SourceError*>(&error);
  if (refusal.line && (placed == nullptr || placed->line() != *refusal.line)) {
    return failure(fmt::format("the error does not point at line {}: {}", *refusal.line, error.what()));
  }
  return {};
}

/// A backend's bug fails a case even where it may decline, or where another of its devices gave the answer.
void require_no_fault(const std::vector<Fallback>& fallbacks) {
  const auto fault = std::ranges::find_if(fallbacks, &Fallback::is_fault);
  if (fault != fallbacks.end()) throw std::runtime_error(fmt::format("{}: {}", fault->backend, fault->reason));
}

/// The writable arguments are in the map too.
Results run(const Case& test, const Device& device) try {
  const Kernel kernel = device.kernel(test.source, test.settings, {"the kernel", 0});
  const std::vector<std::string> parameters = kernel.parameters();
  std::vector<Argument> arguments = test.arguments;
  std::map<std::string, Tensor> changed;
  for (const auto& [index, tensor] : test.tensors) {
    if (index >= parameters.size() || std::ranges::count(test.settings.writable, parameters[index]) == 0) continue;
    arguments[index] = changed.emplace(parameters[index], tensor.clone()).first->second;
  }
  Results results = kernel.apply(arguments);
  require_no_fault(kernel.fallbacks());
  results.map.merge(changed);
  return results;
} catch (const DeclinedError& error) {
  require_no_fault(error.reasons());
  throw;
}

}  // namespace

Verdict judge(const Case& test, const Device& device, const std::string& backend, const Features& lacking) {
  try {
    const Results results = run(test, device);
    if (!test.refusal) return judge_results(test, results);
    device.wait();
    return failure("it ran, but must be refused");
  } catch (const InvalidError& error) {
    return test.refusal ? judge_refusal(*test.refusal, error) : failure(fmt::format("refused: {}", error.what()));
  } catch (const DeclinedError& error) {
    const bool lacks = std::ranges::any_of(test.needs, [&](const std::string& need) { return lacking.contains(need); });
    if (lacks || std::ranges::count(test.may_decline, backend) > 0) return {Outcome::declined, error.what()};
    return failure(fmt::format("declined, which the case does not allow: {}", error.what()));
  } catch (const std::exception& error) {
    return failure(error.what());
  }
}

}  // namespace polykern::tools
